import { fileURLToPath } from 'node:url';
import type { VerifyResult } from 'nightyard';
import { shell, type Variables } from './shell.js';

const COMMAND = fileURLToPath(new URL('../../../nightyard', import.meta.url));

export interface Verdict {
  /** It is `error` if the command printed no proof. */
  level: VerifyResult['level'] | 'error';
  seconds: number;
  proof?: VerifyResult;
  output?: string;
}

/** Runs the command as a user would, with no flag that names a check. */
export function verify(repo: string, env: Variables, args = ''): Verdict {
  const { stdout, output, seconds } = shell(`exec '${COMMAND}' verify --json ${args}`, repo, env);
  const proof: VerifyResult | undefined = stdout.includes('"level"') ? JSON.parse(stdout) : undefined;
  return proof ? { level: proof.level, seconds, proof } : { level: 'error', seconds, output };
}
