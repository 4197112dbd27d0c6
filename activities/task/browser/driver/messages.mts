import type { SignIn } from '../../../../core/config/settings.js';
import type { BrowserStep } from '../../../../workflows/schemas/surface.js';

// The driver runs in the sandbox, which sees only this folder of ours. So it imports types from outside, and no code.

export interface PageScenario {
  route: string;
  /** Empty for the page as it loads. */
  state: string;
  steps: BrowserStep[];
  expect?: string | undefined;
  /** The route comes from a file's name, and may not exist. */
  guessed: boolean;
}

export interface DriverRequest {
  command: string;
  port: number | undefined;
  /** Whatever listens in this network is the dev server's. */
  ownNetwork: boolean;
  startMs: number;
  browser: string;
  flags: string[];
  playwright: string;
  axe: string;
  signIn: SignIn | undefined;
  scenes: PageScenario[];
}

export interface PageReport {
  /** The route has no page, asks for a sign-in, or gives an error or nothing. */
  unseen?: 'missing' | 'locked' | 'broken';
  faults: string[];
  remarks: string[];
  /** Outside hosts that the page asked for, which the sandbox does not let it reach. */
  unreachedHosts?: string[];
  shots: { width: number; jpeg: string }[];
}

export interface DriverResult {
  /** One for each scene. */
  sights: PageReport[];
  /** Why there are none. `absent` is nothing that a task could have caused. */
  stop?: { kind: 'absent' | 'server' | 'sign-in'; text: string };
}
