import type { SignIn } from '../../../../core/config/settings.js';
import type { BrowserStep } from '../../../../workflows/schemas/surface.js';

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
  /** The sandbox has a network of its own, so any open port is the dev server's. */
  ownNetwork: boolean;
  startMs: number;
  browser: string;
  flags: string[];
  playwright: string;
  axe: string;
  signIn: SignIn | undefined;
  scenarios: PageScenario[];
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
  /** One report for each scenario. The ledger stores it under this name. */
  sights: PageReport[];
  /** Why no page was opened. `absent` means that something is missing which no task could have broken. */
  stop?: { kind: 'absent' | 'server' | 'sign-in'; text: string };
}
