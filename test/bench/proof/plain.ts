import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnvironment } from '../../support/environment.js';
import type { Repository } from './repositories.js';
import { shell } from './shell.js';

// Finds out whether a commit's tests fail without its change. It uses only git and exit codes, and nothing of Nightyard's.

/** `unknown` means that the tests fail with the change too, so that an exit code cannot tell. */
export type Truth = 'fail' | 'pass' | 'unknown';

export interface RealCommit {
  repository: Repository;
  clone: string;
  commit: string;
}

/** Sets up a copy of a commit under `root`, with a home folder of its own. */
export function checkOut(root: string, { repository, clone, commit }: RealCommit) {
  const folder = join(root, 'plain', repository.name);
  mkdirSync(folder, { recursive: true });
  const env = { ...cleanEnvironment(root), CI: 'true' };
  const run = (script: string) => shell(script, folder, env);
  const must = (script: string) => {
    const { ok, output } = run(script);
    if (!ok) throw new Error(`\`${script}\` failed in ${repository.name}:\n${output}`);
  };
  must(`test -d .git || git clone --quiet '${clone}' .; git checkout --quiet --force ${commit}; git clean -dfq`);
  must(repository.setup ?? ':');
  return { must, test: () => run(repository.test) };
}

export function runPlainly(root: string, real: RealCommit): Truth {
  const { repository, commit } = real;
  const { must, test } = checkOut(root, real);
  if (!test().ok) return 'unknown';
  must(`git restore --source ${commit}~1 -- ${repository.source.map((path) => `'${path}'`).join(' ')}`);
  return test().ok ? 'pass' : 'fail';
}
