import { renameSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { RefusedFilesError } from '../../core/workspace/refused-files.js';
import { addFilter, PROJECT } from '../support/repo.js';
import { EXTRA, test } from '../support/workspace.js';

const RULE = 'vault/** filter=veil\n';

/** Returns a function that submits a script's changes, and gives the reason if they are refused. */
async function refusalsIn(machine, repo, options?) {
  const { submit, ...opened } = await machine.open(repo, options);
  const refusalOf = (script) =>
    submit(script).then(
      () => 'accepted',
      (error) => {
        expect(error).toBeInstanceOf(RefusedFilesError);
        expect(machine.checkpoints.at(-1)).toBe(opened.base);
        return error.message;
      },
    );
  return { ...opened, submit, refusalOf };
}

function veiled(machine, files = {}) {
  const repo = machine.repo(null);
  addFilter(repo, 'veil');
  repo.commit({ ...PROJECT, '.gitattributes': RULE, 'vault/old': 'secret\n', ...files });
  return repo;
}

describe('a file that a git filter applies to', () => {
  test('cannot be added or changed, whatever is done to its rule, and is in no checkpoint', async ({ machine }) => {
    const { refusalOf } = await refusalsIn(machine, veiled(machine));
    const cases = [
      ['echo plain > "vault/new [1]"', /"veil".*: vault\/new \[1\]\./],
      ['echo plain > vault/old', /"veil".*: vault\/old\./],
      ['git mv README.md vault/', /: vault\/README.md\./],
      ['git rm -q .gitattributes vault/old; mkdir vault; echo plain > vault/new', /: vault\/new\./],
      ['echo "new -filter" > vault/.gitattributes; echo plain > vault/new', /vault\/new\./],
      ['echo "*.key filter=git-crypt" >> .gitattributes; echo plain > a.key', /"git-crypt".*: a.key\./],
      ['echo "src/* filter=veil" >> .gitattributes', /on or off.*: src\/app.txt\./],
      ['rm .gitattributes', /on or off.*: vault\/old\./],
      ['echo "* -filter" > .git/info/attributes; echo plain > vault/new', /: vault\/new\./],
      ['echo "*.md text" >> .gitattributes; echo more >> README.md', /^accepted$/],
      ['echo "* filter=unknown" > src/.gitattributes; echo more >> src/app.txt', /^accepted$/],
      ['rm vault/old', /^accepted$/],
    ];

    for (const [script, expected] of cases) expect.soft(await refusalOf(script), script).toMatch(expected);
    expect(machine.said).toContainEqual(expect.stringContaining('does not run the git filter "veil"'));
  });

  test(
    "is known from all of the user's attributes, even once the checkout is out of reach",
    EXTRA,
    async ({ machine }) => {
      const repo = veiled(machine, {
        '.gitattributes': '[attr]hidden filter=veil\n',
        'src/.gitattributes': '*.macro hidden\n',
      });
      machine.home.write({ attributes: '*.global filter=veil\n' });
      repo.git('config', '--global', 'core.attributesFile', '~/attributes');
      repo.write({ '.git/info/attributes': '*.info filter=veil\n' });
      const { refusalOf } = await refusalsIn(machine, repo);
      repo.write({ 'new/.gitattributes': '* filter=veil\n' });
      const script = 'mkdir new; touch a.global a.info src/a.macro new/uncommitted free';

      expect(await refusalOf(script)).toContain(': a.global, a.info, new/uncommitted, src/a.macro.');
      renameSync(repo.path, `${repo.path}-moved`);
      expect(await refusalOf(script)).toContain(': a.global, a.info, src/a.macro.');
    },
  );

  test(
    "may be changed if the user's own git passes over the filter, unless that encrypts or the repository is a URL",
    EXTRA,
    async ({ machine }) => {
      const repo = machine.repo({ '.gitattributes': '*.ipynb filter=strip\n*.key filter=git-crypt\n' });
      const script = 'touch a.ipynb a.key';

      expect(await (await refusalsIn(machine, repo)).refusalOf(script)).toContain(': a.key.');
      expect(await (await refusalsIn(machine, `file://${repo.path}`)).refusalOf(script)).toContain(': a.ipynb, a.key.');
    },
  );

  test('cannot be written by a hook', EXTRA, async ({ machine }) => {
    const repo = veiled(machine);
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho plain > vault/made; git add vault\n' });
    const { workspace, base, submit } = await machine.open(repo);
    const tree = await submit('touch a');

    await expect(workspace.git.commitWithHooks(base, tree, 'Subject\n')).rejects.toThrow(/: vault\/made\./);
    expect(machine.checkpoints.at(-1)).toBe(tree);
  });
});

describe('a huge file', () => {
  const fill = (name, bytes) => `head -c ${bytes} /dev/zero > ${name}`;

  test('is refused from the limit, alone or with others, before git has stored it', async ({ machine }) => {
    const repo = machine.repo({ ...PROJECT, '.gitignore': '*.log\n', old: 'x'.repeat(1_500_000) });
    repo.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${fill('made', 1_000_000)}; git add made\n` });
    const { refusalOf, run, workspace, base, submit } = await refusalsIn(machine, repo, { maxFileMegabytes: 1 });

    expect(await refusalOf(fill('"src/a b"', 1_000_000))).toMatch(
      /^Files of 1 MB or more.*: src\/a b \(1 MB\).*maxFileMegabytes/,
    );
    expect((await run('git cat-file -e $(git hash-object "src/a b")')).exitCode).toBe(1);
    expect(await refusalOf('echo more >> old')).toContain('old (1.5 MB)');
    expect(await refusalOf(`for name in a b c d; do ${fill('$name', 900_000)}; done`)).toMatch(
      /^Files of 3 MB or more in all/,
    );
    expect(await refusalOf(`${fill('a', 999_999)}; ${fill('a.log', 2_000_000)}; ln -s a.log link; touch old`)).toBe(
      'accepted',
    );
    await expect(workspace.git.commitWithHooks(base, await submit('touch a'), 'Subject\n')).rejects.toThrow(
      'made (1 MB)',
    );
  });

  test('is one of 100 MB by default', EXTRA, async ({ machine }) => {
    const { refusalOf } = await refusalsIn(machine, machine.repo());

    // The file is a hole, so it takes no room.
    expect(await refusalOf('dd if=/dev/null of=big bs=1000000 seek=100')).toMatch(
      /^Files of 100 MB or more.*: big \(100 MB\)/,
    );
  });
});
