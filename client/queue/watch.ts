import { z } from 'zod';
import { forgetSecrets, queueOwner, watchOwner, writeSecrets } from '../../core/config/secrets.js';
import type { Watch, WatchedIssue } from '../../core/ledger/watches.js';
import { BlockedError } from '../../core/system/errors.js';
import { hash } from '../../core/system/hash.js';
import { isRefusal, TrackerError } from '../../core/trackers/http.js';
import { stageOf } from '../../core/trackers/watch/items.js';
import { openSource } from '../../core/trackers/watch/open.js';
import { Poll } from '../../core/trackers/watch/poll.js';
import type { ScheduledPoll } from '../../workflows/schemas/queue.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { validate } from '../input/data.js';
import { deadline } from '../input/values.js';
import type { StartOptions } from '../options.js';
import { putSchedule, unlessAbsent } from '../schedules.js';
import { retryThroughRestarts, type Session } from '../session.js';
import { mergeLayers, userLayers } from '../settings/layers.js';
import { gitEnvironment } from '../settings/user.js';
import { isUrl, locate } from '../start/repository.js';
import { saveAllowances } from '../start/start.js';
import { trackerTokens } from '../trackers/settings.js';
import { checkItem } from './add.js';
import type { QueuedRequest } from './request.js';
import { findSource } from './watch-source.js';

const OF_ONE_BUILD = ['id', 'issue', 'task', 'plan', 'from'] as const;

export interface WatchOptions extends Omit<StartOptions, (typeof OF_ONE_BUILD)[number]> {
  label: string;
  /** By default Jira if a project is set, and otherwise GitHub. */
  tracker?: 'github' | 'jira';
  /** How often to poll, such as `"5m"`. The default is a minute. */
  every?: string;
}

export interface UnwatchOptions {
  /** By default the current folder's, or the only repository that is watched. */
  repo?: string;
  /** By default all of the repository's. */
  label?: string;
}

const interval = z.optional(deadline.refine((length) => length >= 1000, 'must be at least 1s'));

const scheduleIdOf = async ({ ledger }: Session, watch: string) => `watch-${hash(`${await ledger.id()} ${watch}`)}`;

/** Checks the options as `run` would, and stores the watch. Doing so again replaces its options and keys. */
export async function startWatch(context: ClientContext, given: WatchOptions & StartOptions): Promise<Watch> {
  const { installation, onProgress } = context;
  const { label: _, tracker: __, every, saveAllow, ...own } = given;
  const unfit = OF_ONE_BUILD.find((name) => own[name] !== undefined);
  if (unfit)
    throw new InputError(`--${unfit} is about one build, and a watch starts one for each issue. Leave it out.`);
  const everyMs = validate(interval, { value: every, where: () => '--every' }) ?? 60_000;
  if (!installation.hasWorker)
    throw new InputError(
      "A watch is polled by this machine's worker, and it runs none. Watch from a machine that does.",
    );
  const source = await findSource(installation, given);
  const trackers = await trackerTokens(installation);
  await openSource(source, { trackers })
    .list([])
    .catch((error: unknown) => {
      if (!(error instanceof TrackerError)) throw error;
      if (!isRefusal(error)) throw new BlockedError(`${error.message} Try again later.`);
      throw new InputError(`${error.message} Check that the token may read the issues of ${source.name}.`);
    });

  const { deliver = 'pr', unattended = true } = own;
  const { follow = true } = mergeLayers<{ follow?: boolean | undefined }>([own, ...(await userLayers(installation))]);
  const options = { ...own, deliver, unattended, ...(deliver === 'pr' && { follow }) };
  const goal = own.goal ?? `The issues that have the label ${source.label}`;
  const { repo, stored, secrets, allow } = await checkItem(context, { ...options, goal });
  const request: QueuedRequest = {
    ...stored,
    options: { ...stored.options, id: undefined, ...(own.goal === undefined && { goal: undefined }) },
  };
  const id = hash(`${source.site.api} ${source.name} ${source.label}`.toLowerCase());
  const saved = { ...secrets, trackers: { ...secrets.trackers, [source.site.api]: trackers[source.site.api] ?? '' } };

  const watch = await retryThroughRestarts(context, async (session) => {
    const { ledger } = session;
    const { shared, host } = installation.queues(await ledger.id());
    const before = await ledger.watches.find(id);
    if (before && (before.repo !== repo || before.host !== host))
      throw new InputError(
        `The label ${source.label} of ${source.name} is watched already, for ${before.repo}${before.host === host ? '' : ' on another machine'}. Run \`nightyard queue unwatch\` there first.`,
      );
    // The Schedule comes first: a poll of no watch does nothing, but a watch that is never polled would mislead.
    const scheduleId = await scheduleIdOf(session, id);
    const poll: ScheduledPoll = { id, hostQueue: host };
    await putSchedule(session, scheduleId, {
      spec: { intervals: [{ every: everyMs }] },
      action: {
        type: 'startWorkflow',
        workflowType: 'watchLabel',
        workflowId: scheduleId,
        taskQueue: shared,
        args: [poll],
      },
      // One poll makes up for all that were missed.
      policies: { overlap: 'SKIP', catchupWindow: '10s' },
    });
    writeSecrets(installation.home, watchOwner(id), saved);
    await ledger.watches.put({ id, repo, source, host, request, everyMs });
    for (const issue of await ledger.watches.issues(id)) {
      // The list of the team may have changed, so each issue is judged again.
      await ledger.watches.putIssue(id, { ...issue, read: { ...issue.read, times: 0 } });
      const item = issue.item === null ? undefined : await ledger.queue.find(issue.item);
      if (item?.stage !== 'queued') continue;
      const { labelled } = item.request as QueuedRequest;
      await ledger.queue.setRequest(item.id, { ...request, labelled: { ...labelled, source } });
      writeSecrets(installation.home, queueOwner(item.id), saved);
      if (issue.heldFor === undefined) await ledger.queue.setHold(item.id, null, null);
    }
    await session.temporal.schedule.getHandle(scheduleId).trigger('BUFFER_ONE');
    return { id, repo, source, host, request, everyMs, addedAt: new Date(), state: {} };
  });
  if (saveAllow) await saveAllowances(installation, repo, allow);
  if (deliver === 'pr' && !isUrl(repo))
    onProgress(`Builds begin from your local branch as it then is. To begin from GitHub's, give its URL as --repo.`);
  return watch;
}

async function chooseWatches(context: ClientContext, all: Watch[], { repo, label }: UnwatchOptions): Promise<Watch[]> {
  const gitEnv = gitEnvironment(context.installation);
  // A repository that has been moved or deleted can still be named by the path that it had.
  const place = await locate(repo ?? '.', gitEnv).catch(() => undefined);
  const labelled = all.filter(
    ({ source }) => label === undefined || source.label.toLowerCase() === label.toLowerCase(),
  );
  const here = labelled.filter((watch) => watch.repo === place?.location);
  if (here.length > 0) return here;
  if (
    repo === undefined &&
    new Set(labelled.map((watch) => watch.repo)).size <= 1 &&
    (label === undefined || labelled.length > 0)
  )
    return labelled;
  const known = all.map((watch) => `\n  --repo ${watch.repo} --label ${watch.source.label}`).join('');
  throw new InputError(known ? `Name one of the watches:${known}` : 'No label is watched.');
}

/** Ends watches, and withdraws their items that have not started. Builds that have started go on. */
export async function endWatches(context: ClientContext, options: UnwatchOptions): Promise<Watch[]> {
  const { installation, onProgress } = context;
  const all = await retryThroughRestarts(context, ({ ledger }) => ledger.watches.list());
  const chosen = await chooseWatches(context, all, options);
  for (const watch of chosen)
    await retryThroughRestarts(context, async (session) => {
      const { ledger, temporal } = session;
      const { home } = installation;
      const unfinished: WatchedIssue[] = [];
      await ledger.transaction(async (within) => {
        for (const issue of await within.watches.remove(watch.id)) {
          if (issue.item === null || (await stageOf(within, issue.item)) === 'over') continue;
          await within.queue.remove(issue.item);
          unfinished.push(issue);
        }
      });
      await temporal.schedule
        .getHandle(await scheduleIdOf(session, watch.id))
        .delete()
        .catch(unlessAbsent);
      const problem = await new Poll({ ledger, home, watch }).sayUnwatched(unfinished);
      if (problem) onProgress(`Some comments on the issues of ${watch.source.name} are left out of date.`);
      for (const { item } of unfinished)
        if (item !== null && !(await ledger.queue.find(item))) forgetSecrets(home, queueOwner(item));
      forgetSecrets(home, watchOwner(watch.id));
    });
  return chosen;
}
