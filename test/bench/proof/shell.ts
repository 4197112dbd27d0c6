import { spawnSync } from 'node:child_process';

export type Variables = Record<string, string | undefined>;

const LIMIT_MS = 600_000;

/** Runs a script, which stops at its first failure. */
export function shell(script: string, cwd: string, env: Variables) {
  const began = Date.now();
  // Bash would read the user's .bashrc if its input were a socket.
  const { status, stdout, stderr } = spawnSync('bash', ['-ec', script], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
    timeout: LIMIT_MS,
    maxBuffer: 2 ** 28,
  });
  return { ok: status === 0, stdout, output: stdout + stderr, seconds: (Date.now() - began) / 1000 };
}
