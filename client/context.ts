import type { Installation } from '../worker/installation.js';
import type { Session } from './session.js';

export interface ClientContext {
  installation: Installation;
  /** Starts the stack, so it is called only once the input is known to be good, or to look up an earlier build. */
  session(): Promise<Session>;
  onProgress(line: string): void;
}
