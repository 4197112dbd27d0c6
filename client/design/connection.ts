import type { Installation } from '../../worker/installation.js';
import { readStack } from '../../worker/stack/record.js';
import { Session } from '../session.js';

/** Connects on first use, and again after a failure, or once a server has come back on another port. */
export function connection(installation: Installation): () => Promise<Session> {
  let open: { ports: string; session: Promise<Session> } | undefined;
  return () => {
    const ports = JSON.stringify(readStack(installation).ports);
    if (open?.ports === ports) return open.session;
    open?.session.then((stale) => stale.close()).catch(() => {});
    const session = Session.connect(installation);
    open = { ports, session };
    session.catch(() => {
      if (open?.session === session) open = undefined;
    });
    return session;
  };
}
