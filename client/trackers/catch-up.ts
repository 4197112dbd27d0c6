import { setTimeout as sleep } from 'node:timers/promises';
import { readSecrets, writeSecrets } from '../../core/config/secrets.js';
import { readState, readTracking } from '../../core/reports/tracker-state.js';
import { messageOf } from '../../core/system/errors.js';
import type { Status } from '../../workflows/schemas/status.js';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import type { Session } from '../session.js';
import { readStatus } from '../status.js';
import { trackerTokens } from './settings.js';

const POLL_MS = 100;
/** How long a tracker that was failing gets to show whether it still fails. */
const SYNC_MS = 35_000;
/** How long to wait for trackers that answer, but have many updates to take. */
const BUSY_MS = 5 * 60_000;

/** A machine in CI is gone once the command ends, so the command waits for the trackers, though the build does not. */
async function waitForSync(session: Session, id: string, onProgress: (line: string) => void): Promise<Status> {
  const { ledger } = session;
  const waitMs = (await readTracking(ledger, id))?.waitMs ?? 0;
  const began = Date.now();
  const asked = Math.max(began, (await readState(ledger, id)).asked + 1);
  await session.nudgeTrackers((await session.build(id)).input, { asked });
  for (let hasReported = false; ; await sleep(POLL_MS)) {
    const state = await readState(ledger, id);
    const problems = Object.values(state.problems);
    const isFresh = state.asked >= asked;
    if (isFresh && !problems.some(({ isOutage }) => isOutage)) break;
    const hasFailed = problems.length > 0 && (isFresh || Date.now() - began > SYNC_MS);
    if (Date.now() - began > (hasFailed ? waitMs : Math.max(waitMs, BUSY_MS))) break;
    if (isFresh && !hasReported) onProgress(`Waiting for ${Object.keys(state.problems).join(' and ')} …`);
    hasReported ||= isFresh;
  }
  return readStatus(session, id);
}

export async function catchUp(session: Session, status: Status, onProgress: (line: string) => void): Promise<Status> {
  const isAtRest = status.state === 'stale' || hasEnded(status.state);
  if (!isAtRest) return status;
  try {
    const { finished } = await readState(session.ledger, status.id);
    return await (finished ? readStatus(session, status.id) : waitForSync(session, status.id, onProgress));
  } catch (error) {
    // The build's result is still valid, whatever has happened to the stack since.
    onProgress(`Whether the trackers are up to date is not known: ${messageOf(error)}`);
    return status;
  }
}

/** Updates the trackers now. This environment's tokens replace the build's, which renews an expired one. */
export async function syncNow(session: Session, { id }: Status, onProgress: (line: string) => void): Promise<Status> {
  const { installation, ledger } = session;
  const tracking = await readTracking(ledger, id);
  if (!tracking?.github && !tracking?.jira)
    throw new InputError(`The build ${id} has no pull request or Jira project. Those are chosen when a build starts.`);
  const fresh = Object.entries(await trackerTokens(installation)).filter(([api]) =>
    [tracking.github?.api, tracking.jira?.api].includes(api),
  );
  const secrets = readSecrets(installation.home, id);
  writeSecrets(installation.home, id, { ...secrets, trackers: { ...secrets.trackers, ...Object.fromEntries(fresh) } });
  return waitForSync(session, id, onProgress);
}
