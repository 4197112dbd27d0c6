import type { BuildContext, Services } from '../core/context/build-context.js';
import type { WorkspaceSetup } from '../core/context/placement.js';
import type { BuildScoped, StepScoped, TurnScoped } from '../workflows/ports.js';
import { acquireLease } from './phases/acquire-lease.js';
import { movablePlacement } from './phases/movable-placement.js';
import { runActivity } from './runtime/run-activity.js';
import { once, type Step } from './runtime/step.js';

/** An activity's input, as far as it names the workspace that the activity works in. */
type Located = BuildScoped & Partial<Pick<TurnScoped, 'agent'> & { workspace: string }>;

type StepBody<Input, Result> = (build: BuildContext, input: Input, step: Step) => Promise<Result>;

/** The three ways in which the registry turns a function into an activity. Each adds to the one before it. */
export function createWrappers(services: Services) {
  /**
   * Opens the build and chooses its placement; no other activity code asks whether a build can move. If the build has
   * moved, the workspace that the input names is restored on this host first.
   */
  const plain =
    <Input extends Located, Result>(body: (build: BuildContext, input: Input) => Promise<Result>) =>
    (input: Input) => {
      const needsLease = input.movable === true;
      // A host that cannot reach the ledger lets go of its builds, or they would be retried on it for ever.
      const hasLetGo = () => needsLease && services.isCutOff();
      return runActivity(services, input, hasLetGo, async (build) => {
        if (!build.record.input.policy.movable) return body(build, input);
        const lease = needsLease ? await acquireLease(build, input.workspace ?? input.agent?.workspace) : undefined;
        return body(build.withPlacement(movablePlacement(build, lease)), input);
      });
    };

  /** Runs the body as a step, so that its effect happens once. */
  const stepped = <Input extends StepScoped, Result>(body: StepBody<Input, Result>) =>
    plain((build, input: Input) => once(build, input.step, (step) => body(step.build, input, step)));

  /**
   * For a step that changes the workspace that its input names. The workspace is checkpointed before the step's result
   * is stored, so the workflow never acts on a result whose files another host could not restore. An activity that
   * creates the workspace says in `setup` how another host should set it up, and later checkpoints keep that.
   */
  const inWorkspace = <Input extends StepScoped & { workspace: string }, Result>(
    body: StepBody<Input, Result>,
    setup?: (input: NoInfer<Input>) => WorkspaceSetup,
  ) =>
    stepped(async (build, input: Input, step) => {
      const result = await body(build, input, step);
      await build.placement.checkpoint(build.clone, input.workspace, setup?.(input));
      return result;
    });

  return { plain, stepped, inWorkspace };
}
