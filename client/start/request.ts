import type { BuildPurpose } from '../../workflows/schemas/learning.js';
import type { BuildInput } from '../../workflows/schemas/state.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { readAttachments } from '../input/attachments.js';
import { readPlan } from '../input/plan.js';
import type { StartOptions } from '../options.js';
import { flagLayer } from '../settings/layers.js';
import type { Models } from '../settings/models.js';
import { gitEnvironment, userEnvironment } from '../settings/user.js';
import { openTrackers } from '../trackers/open.js';
import type { Labelled } from '../trackers/start.js';
import { findBuild } from './existing.js';
import { checkGoal } from './names.js';
import { locate } from './repository.js';

/** What Nightyard's own commands start a build for. A user's options cannot set any of it. */
export interface StartedFor {
  /** The demo's recorded models, which stand in for the configured ones. */
  models?: Models;
  purpose?: BuildPurpose | undefined;
  /** Files that were read when the build was queued. */
  attachments?: Map<string, string>;
  labelled?: Labelled | undefined;
  /** The build begins at the tip that `from` names, but does not take over that build's issue or pull request. */
  isNewWork?: boolean | undefined;
  /** The build is a self-review's survey, which makes no branch. */
  survey?: Pick<BuildInput, 'kind' | 'ofItself'>;
}

export type BuildRequest = Awaited<ReturnType<typeof readRequest>>;

/** Checks the options, and reads the issue and the files that they name. Attaching to a build needs no more than this. */
export async function readRequest(context: ClientContext, options: StartOptions, startedFor: StartedFor) {
  const { installation, onProgress } = context;
  const { goal: ownGoal, issue, plan: givenPlan, context: files = [], ...rest } = options;
  const { repo, base, from, id, saveAllow: _, ...settingFlags } = rest;
  const flags = flagLayer(settingFlags);
  // The demo and the builds that a self-review starts must not appear in a team's tracker.
  const isOwn = startedFor.models || startedFor.survey || startedFor.purpose?.kind === 'proposal';
  const before = from === undefined ? undefined : await findBuild(context, from);
  const { labelled, isNewWork } = startedFor;
  const trackers = isOwn
    ? undefined
    : await openTrackers(context, { issue, from: before?.id, flags, labelled, isNewWork });
  const givenGoal = trackers?.goalWith(ownGoal) ?? ownGoal;
  const plan = givenPlan === undefined ? undefined : await readPlan(givenPlan, givenGoal, onProgress);
  const goal = checkGoal(plan?.goal ?? givenGoal);
  if (plan && flags.pipeline === 'full')
    throw new InputError('--plan gives ready tasks, and --pipeline full has them designed and planned. Give one.');
  const attachments = startedFor.attachments ?? (await readAttachments([files].flat(), onProgress));
  const user = userEnvironment(installation);
  const ownGitEnv = gitEnvironment(installation, user);
  const gitEnv = trackers?.logIn(ownGitEnv) ?? ownGitEnv;
  if (from !== undefined && base !== undefined)
    throw new InputError('--from and --base both say where to begin. Give one.');
  const named = repo === undefined ? undefined : await locate(repo, gitEnv);
  return { ...startedFor, id, goal, tasks: plan?.tasks, base, from, named, flags, attachments, trackers, user, gitEnv };
}
