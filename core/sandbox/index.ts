import { BlockedError } from '../system/errors.js';
import type { Command } from '../system/spawn.js';
import { bubblewrap } from './bubblewrap.js';
import { seatbelt } from './seatbelt.js';
import type { SandboxSpec } from './spec.js';
import { linkTemp, tempPlaces } from './temp-link.js';

/** What the sandbox needs to know of the machine that it runs on. */
export interface SandboxHost {
  locate(program: 'bwrap' | 'socat', path: string): string | undefined;
  /** The local ports that must be closed where a command shares the machine's loopback, such as Temporal's. */
  closedPorts(): number[];
}

/** Whether commands see a spec's `aliases`. */
export const hasAliases = (mode: 'auto' | 'none'): boolean => mode === 'auto' && process.platform !== 'darwin';

/** Returns the command that runs a script in this system's sandbox. */
export function sandboxCommand(
  host: SandboxHost,
  { mode, userPath }: { mode: 'auto' | 'none'; userPath: string },
  spec: SandboxSpec,
  script: string,
): Command {
  if (mode === 'none') {
    const env = { ...spec.env, TMPDIR: linkTemp(spec.temp, tempPlaces()) };
    return { program: 'bash', args: ['-c', script], cwd: spec.cwd, env };
  }
  if (process.platform === 'darwin') return seatbelt(spec, spec.egressProxy ? host.closedPorts() : [], script);
  const [bwrap, socat] = (['bwrap', 'socat'] as const).map((program) => host.locate(program, userPath));
  if (!bwrap || !socat)
    throw new BlockedError(
      'The sandbox needs bwrap and socat, but one of them can no longer be found. Run `nightyard doctor`.',
    );
  return bubblewrap({ bwrap, socat }, spec, script);
}
