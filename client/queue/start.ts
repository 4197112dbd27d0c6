import { existsSync } from 'node:fs';
import { forgetSecrets, masker, queueOwner, readSecrets } from '../../core/config/secrets.js';
import { BlockedError } from '../../core/system/errors.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { startBuild } from '../start/start.js';
import { type QueuedRequest, SECRET_OPTIONS } from './request.js';

const RETRY_MINUTES = 5;

/** Starts an item's build, in the environment that was saved with it. It may be repeated wherever it was cut off. */
export async function startItem(context: ClientContext, id: string): Promise<void> {
  const { home, env } = context.installation;
  const session = await context.session();
  const { ledger } = session;
  const item = await ledger.queue.find(id);
  if (item?.stage !== 'starting') return;
  const { options, attachments, purpose, cwd } = item.request as QueuedRequest;
  if (existsSync(cwd)) process.chdir(cwd);
  try {
    // An issue may have been edited since the attempt that stored the build, so its goal is not compared again.
    const stored = await ledger.builds.find(id);
    if (options.issue !== undefined && stored?.repository.location === item.repo) await session.startWorkflow(stored);
    else
      await startBuild(
        context,
        { ...options, ...JSON.parse(env[SECRET_OPTIONS] ?? '{}') },
        { purpose, attachments: new Map(attachments) },
      );
  } catch (error) {
    if (!(error instanceof InputError || error instanceof BlockedError)) throw error;
    const cause = masker(readSecrets(home, queueOwner(id)))(error.message);
    const problem = `It could not be started: ${cause}\nIt is tried again every ${RETRY_MINUTES} minutes, and at \`nightyard queue resume\`.`;
    return ledger.queue.hold(id, problem, new Date(Date.now() + RETRY_MINUTES * 60_000));
  }
  await ledger.queue.finishStart(id);
  forgetSecrets(home, queueOwner(id));
}
