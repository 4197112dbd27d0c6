import type { Installation } from '../worker/installation.js';
import type { BuildPurpose } from '../workflows/schemas/learning.js';
import type { BuildInput } from '../workflows/schemas/state.js';
import type { Session } from './session.js';
import type { Models } from './settings/models.js';

export interface ClientContext {
  installation: Installation;
  /** Starts the stack, so it is called only once the input is known to be good, or to look up an earlier build. */
  session(): Promise<Session>;
  onProgress(line: string): void;
  models?: Models;
  purpose?: BuildPurpose;
  survey?: Pick<BuildInput, 'kind' | 'ofItself'>;
}
