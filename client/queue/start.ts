import { existsSync } from 'node:fs';
import { forgetSecrets, masker, queueOwner, readSecrets } from '../../core/config/secrets.js';
import type { LabelledIssue } from '../../core/ledger/watches.js';
import { judgeIssue } from '../../core/queue/labels.js';
import { BlockedError } from '../../core/system/errors.js';
import { TrackerError } from '../../core/trackers/http.js';
import { openSource } from '../../core/trackers/watch/open.js';
import { Installation } from '../../worker/installation.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { startBuild } from '../start/start.js';
import { trackerTokens } from '../trackers/settings.js';
import type { Labelled } from '../trackers/start.js';
import { environmentOfUser } from './elsewhere.js';
import { type QueuedRequest, SECRET_OPTIONS } from './request.js';

const RETRY_MINUTES = 5;
const OUTAGE_RETRY_MS = 30_000;

/** The issue may have changed since the last poll, so it is judged once more. */
function vouchedFor({ installation }: ClientContext, { source, key, labelling }: LabelledIssue): Labelled {
  return {
    at: labelling.at,
    team: source.tracker === 'Jira' ? source.team : [],
    async confirm() {
      const history = await openSource(source, { trackers: await trackerTokens(installation) }).history(key);
      const verdict = judgeIssue(history, source.tracker);
      if (verdict.kind !== 'build') throw new InputError(verdict.reason);
      if (verdict.labelling.id !== labelling.id) throw new InputError('The issue has been labelled again.');
    },
  };
}

/** Starts an item's build, in the environment that was saved with it. It may be repeated wherever it was cut off. */
export async function startItem(own: ClientContext, id: string): Promise<void> {
  const { home, env } = own.installation;
  const session = await own.session();
  const { ledger } = session;
  const item = await ledger.queue.find(id);
  if (item?.stage !== 'starting') return;
  const { options: given, attachments, purpose, cwd, labelled, user } = item.request as QueuedRequest;
  const context = user
    ? { ...own, installation: new Installation(await environmentOfUser(own.installation, user)) }
    : own;
  const options = { ...given, ...(labelled && { id, issue: labelled.key }) };
  if (existsSync(cwd)) process.chdir(cwd);
  try {
    // An issue may have been edited since the attempt that stored the build, so its goal is not compared again.
    const stored = await ledger.builds.find(id);
    if (options.issue !== undefined && stored?.repository.location === item.repo) await session.startWorkflow(stored);
    else
      await startBuild(
        context,
        { ...options, ...JSON.parse(env[SECRET_OPTIONS] ?? '{}') },
        {
          purpose,
          attachments: new Map(attachments),
          labelled: labelled && vouchedFor(context, labelled),
          isNewWork: item.after !== null,
        },
      );
  } catch (error) {
    if (!(error instanceof InputError || error instanceof BlockedError)) throw error;
    const mask = masker(readSecrets(home, queueOwner(id)));
    if (error.cause instanceof TrackerError) {
      const retryAt = new Date(Date.now() + Math.max(error.cause.facts.pauseMs ?? 0, OUTAGE_RETRY_MS));
      return ledger.queue.hold(id, `It starts when its tracker answers again. ${mask(error.cause.message)}`, retryAt);
    }
    const problem = `It could not be started: ${mask(error.message)}\nIt is tried again every ${RETRY_MINUTES} minutes, and at \`nightyard queue resume\`.`;
    return ledger.queue.hold(id, problem, new Date(Date.now() + RETRY_MINUTES * 60_000));
  }
  // Such a build has no secrets of its own, so that every worker treats it alike.
  if (user) forgetSecrets(home, id);
  await ledger.queue.finishStart(id);
  forgetSecrets(home, queueOwner(id));
}
