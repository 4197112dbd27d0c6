import type { CardKind, CardOption } from './card.js';
import type { Proof } from './proof.js';
import type { Following, PullRequest, TrackerStatus } from './tracking.js';
import type { BuildStateName, Delivery, Phase, ReviewKind, TaskState, Verdict } from './vocabulary.js';

export interface Status {
  id: string;
  /** Set for a batch of design edits or a self-review's survey. Neither has a branch, or commits in `repo`. */
  kind?: 'design' | 'review';
  goal: string;
  repo: string;
  base: string;
  branch: string;
  tip: string;
  state: BuildStateName;
  phase: Phase;
  /** True only if there are checks, each passed on the tip, the proof holds, and the verifier found the goal met. */
  verified: boolean | null;
  /** The proof of the whole change, from verification on. A build that began under 0.1.0 has none. */
  proof: Proof | null;
  /** The outside agent that is the implementer, if there is one. */
  agent?: string;
  budget: BudgetStatus;
  tasks: TaskStatus[];
  /** The unanswered cards, expired or not. */
  cards: CardStatus[];
  /** How the build ended, in a sentence. */
  outcome?: string;
  /** How the work was handed over, once it has been. */
  delivered?: Delivery;
  /** Once one has been opened. */
  pullRequest?: PullRequest;
  /** Set if the build is tracked in GitHub or Jira. */
  trackers?: TrackerStatus;
  /** Set if the build was started with `--follow`. */
  following?: Following;
  /** Set on a round: the build whose pull request it works on. */
  follows?: string;
  /** What holds up a running build: a rate limit, say. */
  waitingFor?: string;
  /** When that began, as an ISO time, if it is known. */
  waitingSince?: string;
  /** Set from the request to cancel until the build has ended. */
  cancelling?: true;
  /** A sentence for each task that was left undone, or that landed against its review. */
  gaps?: string[];
  /** The setup commands and checks that have been running for a second or more, if there are any. */
  commands?: RunningCommand[];
  /** The build's page in Temporal's Web UI. */
  ui?: string;
}

/** An experiment is a check that a proof runs on files that it has damaged on purpose, so its failure is no fault. */
export type CommandKind = 'setup' | 'check' | 'experiment';

export interface RunningCommand {
  kind: CommandKind;
  command: string;
  task?: string;
  startedAt: string;
  /** Its time so far. */
  seconds: number;
  /** The last lines of its output, masked. */
  lastLines: string[];
}

export interface Spending {
  spentUsd: number;
  /** The part of `spentUsd` set aside for calls whose real cost never came back. */
  unconfirmedUsd: number;
  tokens: number;
  burnUsdPerMinute: number;
  byRole: Record<string, number>;
}

export interface BudgetStatus extends Spending {
  capUsd: number;
  alerts: number[];
}

export interface TaskStatus {
  id: string;
  title: string;
  state: TaskState;
  attempts: number;
  commit: string | null;
  reviews: { kind: ReviewKind; verdict: Verdict }[];
  /** The tasks that it waits for, if any. */
  dependsOn?: string[];
  /** What a running task is doing, or why it waits or was skipped. */
  step?: string;
}

export interface CardStatus {
  id: string;
  kind: CardKind;
  question: string;
  expiresAt: string;
  options: OptionStatus[];
  task?: string;
  /** Set on a `blocked` card that is an implementer's question. The note of `retry` answers it. */
  isQuestion?: true;
  /** Set on an approval card, except in the workflow's own `status` query. */
  evidence?: CardEvidence;
}

export interface OptionStatus extends CardOption {
  /** Absent if no agent would be given a note. */
  note?: 'required' | 'optional';
  /** What the option drops, for a person to confirm. */
  confirm?: string;
}

/** What a person needs in order to approve a result or a plan. */
export interface CardEvidence {
  /** The proof's sentence. */
  proof: string | null;
  /** The numbers of changed files and lines. They are measured with the proof, so a plan has none. */
  size: { files: number; added: number; removed: number } | null;
  assumptions: string[];
  gaps: string[];
  minorFindings: string[];
  spentUsd: number;
}
