import type { RoleName } from './agent.js';

// The formats of step ids, agent ids and workspace names. Running builds have these stored, and Temporal's replay does
// not compare an activity's input, so a changed format would pass replay and then repeat an effect or lose a workspace.
// Add formats freely, but never change one. test/workflows/rules/ids.test.ts holds them.

const short = (commit: string) => commit.slice(0, 8);

/** The steps of a task that happen at most once for each attempt. */
export type AttemptStep =
  | 'inspect'
  | 'gates'
  | 'attest'
  | 'cleanup'
  | 'spot'
  | 'measure'
  | 'precedent'
  | 'auto-review'
  | 'fast-review'
  | 'panel-review'
  | 'dispute';

/** A step id names one effect within its build, and is the same on a retry. */
export const stepIds = {
  baseChecks: () => 'base/checks',
  proposedChecks: () => 'base/proposed-checks',
  baseWorkspace: () => 'base/workspace',
  openWorkspace: (workspace: string) => `${workspace}/workspace`,
  tipChecks: (workspace: string) => `${workspace}/checks`,
  tipChecksAgain: (workspace: string) => `${workspace}/checks-again`,
  proofSearch: (tipChecks: string) => `${tipChecks}/search`,
  planDocs: (number: number) => `papers-${number}`,
  measureTip: (number: number) => `measure-${number}`,
  qualityRound: (number: number) => `round-${number}`,
  revision: (number: number) => `revision-${number}`,
  merge: (number: number) => `merge-${number}`,
  webhook: (card: string) => `webhook/${card}`,

  taskWorkspace: (task: string, brief: number) => `${task}/workspace-${brief}`,
  attempt: (task: string, step: AttemptStep, attempt: number) => `${task}/${step}-${attempt}`,
  rebase: (task: string, attempt: number, tip: string) => `${task}/rebase-${short(tip)}-${attempt}`,
  land: (task: string, attempt: number, tip: string) => `${task}/land-${attempt}-${short(tip)}`,

  modelCall: (agent: string, turn: number) => `${agent}/${turn}`,
  toolCall: (agent: string, turn: number, index: number) => `${agent}/${turn}/tool/${index}`,
  /** Stores the hash that a file had before the tool call `toolCall` edited it. */
  beforeEdit: (toolCall: string) => `${toolCall}/before`,
  /** One prompt to an outside agent, with all the model calls that it makes in answer. */
  prompt: (agent: string, number: number) => `${agent}/prompt-${number}`,
  compaction: (agent: string, number: number) => `${agent}/summary-${number}`,

  designEdits: () => 'edits',
  designWorkspace: () => 'workspace',
  designDocuments: () => 'documents',
};

/** An agent's id names its transcript, and begins the ids of its steps. */
export const agentIds = {
  ofBuild: (name: string, round: number) => `${name}-${round}`,
  ofTask: (task: string, role: RoleName, number: number | string) => `${task}/${role}-${number}`,
  /** A role that gives no valid result is run again, under a new id. */
  run: (agent: string, run: number) => `${agent}.${run}`,
};

/** A workspace's name is the name of its folder in the Nightyard home. */
export const workspaceNames = {
  /** The base, where its checks run. */
  baseChecks: () => 'base',
  /** The base, untouched, which intake, researchers and a medium build's planner read. */
  baseReading: () => 'survey',
  /** The base after setup, for those who read it, if its checks did not have to run. */
  baseSetUp: () => 'base-set-up',
  /** The base, where the setup agent tries commands. */
  setup: () => 'setup',
  design: (number: number) => `design-${number}`,
  plan: (number: number) => `plan-${number}`,
  task: (task: string, brief: number) => `task-${task}.${brief}`,
  browserCheck: (workspace: string) => `${workspace}-tour`,
  /** A copy of the base, for a check that `workspace` needs to compare with and that has not run there yet. */
  baseFor: (workspace: string) => `${workspace}-base`,
  /** Where the experiments on the change in `workspace` run. */
  proofFor: (workspace: string) => `${workspace}-proof`,
  /** A reviewer's or the verifier's throwaway copy of the change in `workspace`, or of its base. */
  copyFor: (workspace: string, agentHash: string, side: 'base' | 'change') =>
    `${workspace}-${short(agentHash)}-${side}`,
  landing: () => 'landing',
  measure: () => 'measure',
  verify: (number: number) => `verify-${number}`,
  launch: (round: number, area: string) => `launch-${round}-${area}`,
  merge: () => 'merge',
  designDocuments: () => 'documents',
};

/** The task that a workspace was made for, if any. */
export const taskOfWorkspace = (name: string): string | undefined => /^task-(.+)\.\d+(-[a-z\d]+)*$/.exec(name)?.[1];
