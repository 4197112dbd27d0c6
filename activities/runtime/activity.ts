import type { BuildContext } from '../../core/context/build-context.js';
import type { Step } from './step.js';

/** The body of an activity: its port's signature, with the build in front and, if its input names a step, that step behind. */
export type Activity<Port> = Port extends (input: infer Input) => infer Result
  ? Input extends { step: string }
    ? (build: BuildContext, input: Input, step: Step) => Result
    : (build: BuildContext, input: Input) => Result
  : never;
