import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { Repo } from '../support/repo.js';
import { EXTRA, test } from '../support/workspace.js';

/** Runs a script in a plain clone. As in a CI job, its output is a pipe. */
const inClone = ({ path, env }, script) =>
  execFileSync('bash', ['-c', `(${script}\n) 2>&1 | cat`], {
    cwd: path,
    env: { ...env, LANG: 'C.UTF-8', TERM: 'xterm', USER: 'person' },
    stdio: ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
  });

/** A plain clone of a project that has a history, tags and two branches. Its `main` is one commit ahead of origin's. */
function plainClone(machine, files = {}) {
  const origin = machine.repo(
    { 'a.txt': 'one\n', '.gitignore': '*.log\n', 'bin/run': '#!/bin/sh\necho ran\n' },
    'origin',
  );
  origin.git('tag', '-a', 'v1.0.0', '-m', 'First');
  symlinkSync('a.txt', `${origin.path}/link`);
  origin.commit({ '.gitattributes': '*.bat eol=crlf\n*.c ident\n', 'go.bat': 'a\nb\n', 'id.c': '$Id$\n', ...files });
  origin.git('tag', 'light');
  origin.git('clone', '--quiet', '.', '../checkout');
  const clone = new Repo(`${machine.root}/checkout`, machine.env);
  origin.git('tag', '-a', 'v1.1.0', origin.commit({ 'theirs.txt': 'theirs\n' }), '-m', 'Second');
  clone.git('fetch', '--quiet');
  clone.commit({ 'app/[...slug]/naïve page.js': 'mine\n' });
  return clone;
}

const SHELL = [
  'bin/run; readlink link; test -x a.txt || echo plain; od -c go.bat; cat id.c; ls -A',
  'echo out > /dev/stdout; echo error > /dev/stderr; cat /dev/stdin <(echo substituted); test -t 1 || echo no terminal',
  'printenv NO_COLOR FORCE_COLOR GIT_DIR; echo $TERM; test -n "$USER" && test -w ~ && echo at home',
  "printf é | wc -m; umask; yes | head -1; (exit 7); echo $?; sh -c 'kill $$' 2> /dev/null & wait $! 2> /dev/null; echo $?",
  'cd "$(mktemp -d)" && mkfifo p && { echo piped > p & cat p; } && touch a && ln a b && ls && rm -r "$PWD"',
  'cd "$(mktemp -d)" && git init -q -b x && git commit -q --allow-empty -m own && git log --format=%s && rm -rf "$PWD"',
];

const GIT = [
  'git status --porcelain; git rev-parse HEAD --git-dir --is-shallow-repository; git log --format=%H%s; git ls-files -s',
  'git describe; git describe --tags; git describe --dirty --tags --long --match "*[0-9]*"; git describe origin/main',
  'git tag; git cat-file -t v1.0.0; git rev-list --count v1.0.0..HEAD',
  'git rev-parse main origin/main origin/HEAD "@{upstream}" "main@{upstream}"; git symbolic-ref refs/remotes/origin/HEAD',
  'git diff --name-only origin/main --; git diff --stat origin/main...HEAD; git merge-base HEAD origin/main',
  'git remote; git remote get-url origin; git config user.name; git config user.email; git config --bool hooks.strict',
  'git blame -s a.txt; git grep -n mine; git archive HEAD | tar -t; git fsck --no-dangling; echo $?',
  'touch a.log a.mine a.everywhere new; git status --porcelain; git clean -fdxq',
  'git check-attr -a go.bat x.local x.global',
  'echo two >> a.txt; git describe --dirty; git stash -q; git status -s; git stash pop -q; git diff; git checkout -q .',
  'git switch -qc topic; git merge -q --no-edit origin/main; git log -1 --format="%an %ae %cn %T %P"; git switch -q main; ls',
  'd=$(mktemp -d); git clone -q . $d; git -C $d describe; rm -rf $d',
  'd=$(mktemp -d); git worktree add -q --detach $d v1.0.0; ls $d; git worktree remove $d',
];

/** The files of each kind of hook, and the settings that install it. */
const HOOKS = {
  'fix files and fail, one after the other': {
    own: {
      '.git/hooks/pre-commit': `#!/bin/sh
        ! grep -q ' $' a.txt || { text=$(sed 's/ *$//' a.txt); echo "$text" > a.txt; exit 1; }
        [ -f generated.txt ] || { cp a.txt generated.txt; exit 1; }`,
    },
  },
  'add trailers': {
    own: {
      '.git/hooks/prepare-commit-msg': '#!/bin/sh\ngit interpret-trailers --in-place --trailer "Source: $2" "$1"\n',
      '.git/hooks/commit-msg': '#!/bin/sh\necho "Signed-off-by: $(git config user.name)" >> "$1"\n',
    },
  },
  'find the project from their own place, and compare with origin': {
    tracked: { 'scripts/list': '#!/bin/sh\ngit diff --cached --name-only origin/main >> a.txt; git add a.txt\n' },
    own: { '.git/hooks/pre-commit': '#!/bin/sh\nexec "$(dirname "$0")/../../scripts/list"\n' },
  },
  'are links to tracked scripts': {
    tracked: {
      'scripts/hook': '#!/bin/sh\n. "$(dirname "$0")/$(readlink "$0").lib"\n',
      'scripts/hook.lib': 'echo Linked >> "$1"\n',
    },
    link: ['../../scripts/hook', '.git/hooks/commit-msg'],
  },
  'are in a folder that git does not track': {
    own: {
      '.mine/pre-commit': '#!/bin/sh\n[ -f made.txt ] || { echo made > made.txt; exit 1; }\n',
      '.git/info/exclude': '.mine\n',
    },
    hooksPath: '.mine',
  },
  'are tracked only in part': {
    tracked: { '.husky/pre-commit': '#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\n' },
    own: {
      '.husky/_/.gitignore': '*\n',
      '.husky/_/husky.sh': '[ -f made.txt ] || { echo made > made.txt; exit 1; }\n',
      '.husky/commit-msg': '#!/bin/sh\necho Mine >> "$1"\n',
      '.git/info/exclude': 'commit-msg\n',
    },
    hooksPath: '.husky',
  },
  'are in a tracked folder that .git/hooks links to': {
    tracked: { 'hooks/commit-msg': '#!/bin/sh\n"$(dirname "$0")/../bin/run" >> "$1"\n' },
    link: ['../hooks', '.git/hooks'],
  },
};

describe('a workspace and a plain clone', () => {
  test('give the same output for shell commands and git operations', async ({ machine }) => {
    const clone = plainClone(machine);
    machine.home.write({ '.config/git/ignore': '*.everywhere\n', '.config/git/attributes': '*.global -diff\n' });
    clone.write({ '.git/info/exclude': '*.mine\n', '.git/info/attributes': '*.local merge=union\n' });
    clone.git('config', 'hooks.strict', 'true');
    clone.git('config', 'user.name', 'O\'Brien "Bob" \\ Jr');
    const { run } = await machine.open(clone);

    for (const script of [...SHELL, ...GIT]) {
      const expected = inClone(clone, script);
      expect(expected, script).not.toMatch(/^$|fatal:|not found/);
      expect.soft((await run(script)).output, script).toBe(expected);
    }
  });

  test.for(Object.keys(HOOKS))('make the same commit with hooks that %s', async (kind, { machine }) => {
    const { tracked, own = {}, link, hooksPath } = HOOKS[kind];
    const clone = plainClone(machine, tracked);
    clone.write(own);
    if (link) rmSync(`${clone.path}/${link[1]}`, { recursive: true, force: true });
    if (link) symlinkSync(link[0], `${clone.path}/${link[1]}`);
    if (hooksPath) clone.git('config', 'core.hooksPath', hooksPath);
    const { workspace, base, submit } = await machine.open(clone);
    const [edit, message] = ['echo "two " >> a.txt', 'Subject\n\nKey: value\n'];

    const submitted = await submit(edit);
    const made = await workspace.git.commitWithHooks(base, submitted, message);
    inClone(clone, `${edit}; for try in 1 2 3; do git add -A; git commit -m '${message}' && break; done`);

    const [tree, madeMessage] = clone.git('log', '-1', '--format=%T%x00%B').split('\0');
    expect(made).toEqual({ tree, message: `${madeMessage}\n` });
    expect(made).not.toEqual({ tree: submitted, message });
  });
});

describe('a workspace', () => {
  const refsOf = async ({ run }) =>
    (await run('git for-each-ref --format="%(refname:lstrip=1) %(subject)" refs/heads refs/remotes')).output
      .trim()
      .split('\n');

  test(
    "has the base's branch and the default branch, whatever they are called and wherever they come from",
    EXTRA,
    async ({ machine }) => {
      const repo = machine.repo();
      repo.git('switch', '--quiet', '--create', 'work/x');
      repo.commit({ a: 'a' }, 'Topic');
      repo.git('switch', '--quiet', 'main');
      const shared = [
        'heads/nightyard-work Topic',
        'heads/work/x Topic',
        'remotes/origin/HEAD Begin',
        'remotes/origin/main Begin',
        'remotes/origin/work/x Topic',
      ];

      expect(await refsOf(await machine.open(repo, { base: 'work/x' }))).toEqual(['heads/main Begin', ...shared]);
      expect(await refsOf(await machine.open(`file://${repo.path}`, { base: 'work/x' }))).toEqual(shared);
    },
  );

  test(
    "holds no login of the user's remote, cannot push there, and gets its refs back if .git is removed",
    EXTRA,
    async ({ machine }) => {
      const repo = machine.repo();
      repo.git('remote', 'add', 'origin', 'https://me:SECRET@example.invalid/app.git');
      repo.git('config', 'hooks.token', 'SECRET');
      const opened = await machine.open(repo);
      await opened.submit('rm -rf .git');

      expect((await opened.run('git remote -v; grep -c SECRET .git/config')).output).toBe(
        'origin\thttps://example.invalid/app.git (fetch)\norigin\t/dev/null (push)\n0\n',
      );
      expect(await refsOf(opened)).toContain('remotes/origin/main Begin');
    },
  );

  test("has origin's branch at the base if a partial clone lacks its files", EXTRA, async ({ machine }) => {
    const origin = machine.repo();
    origin.git('config', 'uploadpack.allowFilter', 'true');
    origin.git('clone', '--quiet', '--filter=blob:none', `file://${origin.path}`, '../partial');
    origin.commit({ 'theirs.txt': 'theirs\n' });
    const partial = new Repo(`${machine.root}/partial`, machine.env);
    partial.git('fetch', '--quiet');
    const { run } = await machine.open(partial);

    expect((await run('echo more >> README.md; git diff --name-only origin/main --')).output).toBe('README.md\n');
  });

  test('commits for a user who has turned off hooks and implicit bare repositories', EXTRA, async ({ machine }) => {
    const repo = machine.repo();
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\nexit 1\n' });
    repo.git('config', '--global', 'core.hooksPath', '/dev/null');
    repo.git('config', '--global', 'safe.bareRepository', 'explicit');
    const { workspace, base, submit } = await machine.open(repo);
    const tree = await submit('touch a');

    expect(await workspace.git.commitWithHooks(base, tree, 'Subject\n')).toEqual({ tree, message: 'Subject\n' });
  });

  test('gives up on a hook that changes a file every time', EXTRA, async ({ machine }) => {
    const repo = machine.repo();
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho more >> README.md; echo Fixed; exit 1\n' });
    const { workspace, base, submit } = await machine.open(repo);

    expect(await workspace.git.commitWithHooks(base, await submit('touch a'), 'Subject\n')).toMatchObject({
      refusal: { exitCode: 1, output: 'Fixed\n' },
    });
  });
});
