import type { BuildState, Policy } from '../schemas/state.js';
import type { TaskKind, TaskProgress } from '../schemas/task.js';
import { hasLandedCode } from './graph.js';

/** What applies to every task of one kind. */
export interface KindRules {
  /** It writes the product's own code, so it may be cleaned up and audited, and must leave the plan documents alone. */
  isCode: boolean;
  /** Code makes its first submission, and an implementer is called only if that fails a gate. */
  isSeeded: boolean;
  /** A person chose its allowed paths, so they are never widened or rewritten. */
  hasFixedPaths: boolean;
  /** Its implementer may split it into sub-tasks. */
  maySplit: boolean;
  /** In a new project where nothing has landed, it is told to set the project up. */
  mayScaffold: boolean;
  /** Setup runs when its workspace opens. A manifest with conflict markers cannot be installed, so a merge waits. */
  setsUpFirst: boolean;
  /** The build can do without it, so where another task would be rewritten, it is dropped. */
  isOptional: boolean;
}

const USUAL: KindRules = {
  isCode: true,
  isSeeded: false,
  hasFixedPaths: false,
  maySplit: true,
  mayScaffold: true,
  setsUpFirst: true,
  isOptional: false,
};

export const TASK_KINDS: Record<TaskKind, KindRules> = {
  planned: USUAL,
  given: { ...USUAL, hasFixedPaths: true, mayScaffold: false },
  fix: USUAL,
  merge: { ...USUAL, isCode: false, maySplit: false, setsUpFirst: false },
  docs: { ...USUAL, isCode: false, isSeeded: true, maySplit: false, mayScaffold: false },
  round: { ...USUAL, maySplit: false, isOptional: true },
  answer: { ...USUAL, maySplit: false },
};

/** The fields of a task's progress that say where the task came from. */
export type Origin = Partial<Pick<TaskProgress, 'strict' | 'merge' | 'foundAt' | 'seed' | 'round' | 'answers'>>;

/** The kind is derived, because the tasks of running builds have only their origin stored. */
export function kindOf({ seed, round, merge, foundAt, strict, answers }: Origin): TaskKind {
  if (answers) return 'answer';
  if (seed) return 'docs';
  if (round) return 'round';
  if (merge) return 'merge';
  if (foundAt) return 'fix';
  return strict ? 'given' : 'planned';
}

/** What applies to one task: the rules of its kind, and what follows from them in its build. */
export interface TaskRules extends KindRules {
  scaffolds: boolean;
  /** The build has plan documents, which its agents are told about. */
  hasPlanDocs: boolean;
  /** Audits are on in the build. The gates then look for what makes a change worth one. */
  auditsAreOn: boolean;
  isCleanedUp: boolean;
  isAudited: boolean;
}

interface BuildFacts {
  policy: Policy;
  /** The build has taken the large path. */
  large?: boolean;
  /** The build is of a new project, and no code has landed yet. */
  scaffold: boolean;
}

export const needsScaffold = ({ policy, tasks }: BuildState): boolean => policy.newProject && !hasLandedCode(tasks);

export const factsOf = (state: BuildState): BuildFacts => ({
  policy: state.policy,
  large: state.large !== undefined,
  scaffold: needsScaffold(state),
});

export function rulesFor(progress: TaskProgress, { policy, large = false, scaffold }: BuildFacts): TaskRules {
  const kind = TASK_KINDS[kindOf(progress)];
  const auditsAreOn = policy.audit ?? large;
  return {
    ...kind,
    maySplit: kind.maySplit && (progress.depth ?? 0) < (policy.depth ?? 0),
    scaffolds: kind.mayScaffold && scaffold,
    hasPlanDocs: large,
    auditsAreOn,
    isCleanedUp: kind.isCode && (policy.cleanup ?? large),
    isAudited: kind.isCode && auditsAreOn,
  };
}

/**
 * A quality round may find nothing to improve, a comment may need only an answer, and a fix may find that another has
 * landed first and solved its problem.
 */
export function mayChangeNothing(progress: TaskProgress): boolean {
  const kind = kindOf(progress);
  return TASK_KINDS[kind].isOptional || kind === 'answer' || (kind === 'fix' && progress.foundAt !== progress.start);
}
