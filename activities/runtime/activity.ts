import type { BuildContext } from '../../core/context/build-context.js';
import type { HostActivities, SharedActivities } from '../../workflows/ports.js';
import type { Step } from './step.js';

type Ports = SharedActivities & HostActivities;

/** The body of the named activity. It takes the build, then the activity's input, then the step if the input names one. */
export type Activity<Name extends keyof Ports> = Ports[Name] extends (input: infer Input) => infer Result
  ? Input extends { step: string }
    ? (build: BuildContext, input: Input, step: Step) => Result
    : (build: BuildContext, input: Input) => Result
  : never;
