import { execFileSync } from 'node:child_process';

export interface Repository {
  /** Its name on GitHub. The clone's folder is named after the second part. */
  name: string;
  /** The commits are chosen from the history of this one. */
  head: string;
  /** Git's pathspecs for its source, and for its tests. */
  source: string[];
  tests: string[];
  /** How the plain script installs the dependencies, and how it runs the tests. Nightyard is told neither. */
  setup?: string;
  test: string;
  count?: number;
}

const GO = { source: ['*.go', ':!*_test.go'], tests: ['*_test.go'], test: 'go test ./...' };
const NPM = { tests: ['test/'], setup: 'npm install --ignore-scripts --no-package-lock --no-audit --legacy-peer-deps' };
const PYTHON = {
  source: ['src/*.py'],
  tests: ['tests/*.py'],
  setup:
    'test -d ~/venv || { python3 -m venv ~/venv && ~/venv/bin/pip install pytest freezegun; }; ~/venv/bin/pip install --no-deps -e .',
  test: '~/venv/bin/python -B -m pytest tests',
};

export const REPOSITORIES: Repository[] = [
  { name: 'google/uuid', head: '2d3c2a9', ...GO },
  { name: 'gorilla/mux', head: 'db9d1d0', ...GO },
  { name: 'spf13/pflag', head: '5fdac2d', ...GO },
  { name: 'pallets/itsdangerous', head: '672971d', ...PYTHON },
  { name: 'tkem/cachetools', head: '28d4506', ...PYTHON },
  { name: 'minimistjs/minimist', head: '30b5621', ...NPM, source: ['index.js'], test: "npx tape 'test/**/*.js'" },
  { name: 'expressjs/express', head: 'a3714473', ...NPM, source: ['lib/'], test: 'npm test' },
  { name: 'unjs/ufo', head: '11308c0', ...NPM, source: ['src/'], test: 'npx vitest run' },
  {
    name: 'BurntSushi/walkdir',
    head: '6fd031c',
    source: ['src/*.rs', ':!src/tests*'],
    tests: ['src/tests*'],
    test: 'cargo test',
  },
  { name: 'dtolnay/semver', head: '8591f23', source: ['src/'], tests: ['tests/'], test: 'cargo test' },
  {
    name: 'DaveGamble/cJSON',
    head: 'a29814f',
    source: ['cJSON*.[ch]'],
    tests: ['tests/*.c'],
    test: 'cmake -B ~/cJSON -DENABLE_CJSON_UTILS=ON && cmake --build ~/cJSON -j 2 && ctest --test-dir ~/cJSON',
  },
  {
    name: 'stleary/JSON-java',
    head: '1795e8c',
    source: ['src/main/'],
    tests: ['src/test/'],
    test: 'mvn -B -Dmaven.repo.local="$HOME/maven" clean test',
    // Its tests take much longer than the others'.
    count: 2,
  },
];

export const folderOf = ({ name }: Pick<Repository, 'name'>): string => name.replace(/.*\//, '');

/** The rule that made the list: the newest commits, four by default, that are no merges and change both source and tests. */
export function chooseCommits(clone: string, { head, source, tests, count = 4 }: Repository): string[] {
  const changing = (paths: string[]) =>
    execFileSync('git', ['log', '--no-merges', '--full-history', '--format=%H', head, '--', ...paths], { cwd: clone })
      .toString()
      .split('\n')
      .filter(Boolean);
  const withTests = new Set(changing(tests));
  return changing(source)
    .filter((commit) => withTests.has(commit))
    .slice(0, count);
}
