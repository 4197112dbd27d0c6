import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Level } from '../../../workflows/schemas/proof.js';
import type { RealCommit } from './plain.js';
import { PROJECTS } from './projects.js';
import { folderOf, REPOSITORIES } from './repositories.js';
import { shell, type Variables } from './shell.js';
import { VARIATIONS } from './variations.js';

export interface Case {
  group: 'commits' | 'variations' | 'runners';
  /** The repository or the runner. */
  subject: string;
  name: string;
  /** For a real commit it is given only if the proof should not hold. */
  expected?: Level | undefined;
  real?: RealCommit & Pick<Label, 'withoutChange'>;
  /** Makes the change, and returns its repository and the arguments for `verify`. */
  make(): { repo: string; args: string };
}

const label = z.object({
  /** What the plain script found. */
  withoutChange: z.enum(['fail', 'pass', 'unknown']).optional(),
  /** A model read the commit, and found that its proof should not hold, for this reason. */
  modelLabelled: z.object({ level: z.enum(['broken', 'weakened', 'unproven']), reason: z.string() }).optional(),
});
type Label = z.infer<typeof label>;

const COMMITS = z
  .record(z.string(), z.record(z.string(), label))
  .parse(JSON.parse(readFileSync(new URL('commits.json', import.meta.url), 'utf8')));

const IDENTITY = 'git config user.name Benchmark; git config user.email benchmark@example.invalid';

/** The clones in `folder` are never changed. Every edit is made to a copy under `root`. */
export function listCases(folder: string, root: string, env: Variables): Case[] {
  const must = (script: string, cwd: string) => {
    mkdirSync(cwd, { recursive: true });
    const { ok, output, stdout } = shell(script, cwd, env);
    if (!ok) throw new Error(`This script failed in ${cwd}:\n${script}\n${output}`);
    return stdout;
  };
  const vary = (repo: string, script: string) => {
    const state = () => must('git add --intent-to-add .; git diff HEAD; git rev-parse HEAD; git reset -q', repo);
    const before = state();
    must(script, repo);
    if (script && state() === before) throw new Error(`This script changed nothing in ${repo}:\n${script}`);
  };

  const real = REPOSITORIES.flatMap((repository): Case[] => {
    const [subject, clone] = [repository.name, join(folder, folderOf(repository))];
    return Object.entries(COMMITS[subject] ?? {}).map(([commit, { withoutChange, modelLabelled }]) => ({
      group: 'commits',
      subject,
      name: commit,
      expected: modelLabelled?.level,
      real: { repository, clone, commit, withoutChange },
      make: () => ({ repo: clone, args: `${commit} --base ${commit}~1` }),
    }));
  });

  const varied = Object.entries(VARIATIONS).flatMap(([key, variations]) => {
    const [subject = '', commit] = key.split(' ');
    const [clone, repo] = [join(folder, folderOf({ name: subject })), join(root, 'copies', subject)];
    return variations.map(
      ([name, expected, script]): Case => ({
        group: 'variations',
        subject,
        name,
        expected,
        make() {
          must(`test -d .git || git clone -q '${clone}' .; git checkout -qf ${commit}; git clean -dfxq`, repo);
          vary(repo, script);
          return { repo, args: '--base HEAD~1' };
        },
      }),
    );
  });

  const installed = Object.entries(PROJECTS).filter(([subject, { needs }]) => {
    const { ok } = shell(`command -v ${needs}`, root, env);
    if (!ok) console.error(`The project for ${subject} is left out, because ${needs} is not installed.`);
    return ok;
  });
  const small = installed.flatMap(([subject, { files, change, variations }]) =>
    variations.map(
      ([name, expected, script]): Case => ({
        group: 'runners',
        subject,
        name,
        expected,
        make() {
          const repo = join(root, 'projects', subject.replace(/\W/g, '-'));
          for (const [path, text] of Object.entries(files)) {
            mkdirSync(dirname(join(repo, path)), { recursive: true });
            writeFileSync(join(repo, path), text);
          }
          const start = `git init -qb main; ${IDENTITY}; git add .; git commit -qm Start; git tag start`;
          must(`test -d .git || { ${start}; }; git reset -q --hard start; git clean -dfxq\n${change}`, repo);
          vary(repo, script);
          return { repo, args: '' };
        },
      }),
    ),
  );
  return [...real, ...varied, ...small];
}
