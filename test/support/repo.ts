import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A project whose one check, `make test`, fails while any file in src/ holds the word BROKEN. */
export const PROJECT = {
  Makefile: 'test:\n\t@sh check.sh\n',
  'check.sh': '! grep -rl BROKEN src\n',
  'src/app.txt': 'one\ntwo\nthree\n',
  'README.md': '# App\n',
};

export class Repo {
  constructor(path, env) {
    this.path = path;
    this.env = env;
  }

  static create(path, env, files = PROJECT) {
    mkdirSync(path, { recursive: true });
    const repo = new Repo(path, env);
    repo.git('init', '--quiet', '--initial-branch=main');
    repo.git('config', 'user.name', 'Repo Owner');
    repo.git('config', 'user.email', 'owner@example.invalid');
    if (files) repo.commit(files, 'Begin');
    return repo;
  }

  git(...args) {
    return execFileSync('git', args, {
      cwd: this.path,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 1e9,
    }).trimEnd();
  }

  /** A file that starts with #! is made executable. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  read(name) {
    return readFileSync(join(this.path, name), 'utf8');
  }

  commit(files, message = 'Change') {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--no-verify', '--message', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** The task of each commit on a build's branch, oldest first. */
  landed({ base, branch }) {
    const format = '--format=%(trailers:key=Nightyard-Task,valueonly,separator=%x2C)';
    return this.git('log', '--reverse', '--first-parent', format, `${base}..${branch}`).split('\n').filter(Boolean);
  }

  changed({ base, branch }) {
    return this.git('diff', '-z', '--name-only', base, branch).split('\0').filter(Boolean);
  }

  show({ branch }, name) {
    return this.git('show', `${branch}:${name}`);
  }
}

/** Sets up a required filter, as git-crypt does. It stands in for encryption with rot13. */
export function addFilter(repo, name) {
  const rot13 = 'tr a-z n-za-m';
  for (const [key, value] of Object.entries({ clean: rot13, smudge: rot13, required: 'true' }))
    repo.git('config', `filter.${name}.${key}`, value);
}
