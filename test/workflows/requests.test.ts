import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, change, inTurn, long, read, understood, write } from '../support/script.js';
import { EXTRA, test } from '../support/world.js';

describe.concurrent('the requests of a build', () => {
  test("keep the implementer's first one under 5,500 bytes on a one-line task", async ({ world }) => {
    const { model } = await world.run({ script: { implementer: change({ 'src/T1.txt': 'one line\n' }) } });

    expect(Buffer.byteLength(JSON.stringify(model.of('implementer')[0].body))).toBeLessThan(5500);
  });

  test('name a scratch folder that lasts, and show the middle of a failing check', EXTRA, async ({ world }) => {
    const check = 'if grep -rq BROKEN src; then seq 10000 14000; exit 1; fi\n';
    const folderIn = ({ body }) => /Scratch files go in ([^\s,]+)/.exec(JSON.stringify(body))[1];
    const implementer = inTurn(
      (request) => [write(`${folderIn(request)}/note`, 'kept'), ...change({ 'src/T1.txt': 'BROKEN\n' })],
      (request) => [bash(`cat ${folderIn(request)}/note`)],
      change({ 'src/T1.txt': long() }),
    );
    const { model } = await world.run({ files: { ...PROJECT, 'check.sh': check }, script: { implementer } });

    const [, refused, last] = model.of('implementer');
    expect(refused.news).toContain('11999\n12000\n12001');
    expect(last.results).toEqual(['kept']);
    for (const role of ['intake', 'reviewer', 'verifier']) expect(folderIn(model.of(role)[0])).toBe(folderIn(last));
  });

  test('begin with what all roles share, and hand the implementer what intake found', async ({ world }) => {
    const files = {
      ...PROJECT,
      'AGENTS.md': 'Keep lines short.\n',
      'src/a b.txt': 'spaced',
      'src/other.txt': 'unread',
    };
    const intake = inTurn(
      [bash('cat ./src/app.txt README.md'), read('src/a b.txt')],
      understood({ notes: 'Numbers are spelt out.', assumptions: ['It is in English.'] }),
    );
    const { model } = await world.run({
      files,
      script: { intake, implementer: change({ 'src/T1.txt': long(), 'src/new.js': 'export {};\n' }) },
    });

    const [implementer, reviewer, verifier] = ['implementer', 'reviewer', 'verifier'].map((role) => model.of(role)[0]);
    for (const { messages } of [implementer, reviewer, verifier]) {
      expect(messages[0].text).toMatch(/^<repository_rules>[^<]*Keep lines short/);
      expect(messages[1].text).toMatch(/^<goal>/);
    }
    expect(implementer.text.match(/<(intake|file)>[^<]*/g)).toEqual([
      '<intake>\nNumbers are spelt out.\n',
      '<file>\nsrc/a b.txt\nspaced\n',
      '<file>\nsrc/app.txt\none\ntwo\nthree\n',
    ]);
    expect(reviewer.text).toContain('<assumptions>\n- It is in English.');
    expect(reviewer.text).toContain('+++ b/src/T1.txt');
    expect(verifier.text).toContain('A reviewer has read all of this change');
    expect(verifier.text).toMatch(/<changes>\nsrc\/T1.txt \(added\)\nsrc\/new.js \(added\)\n<\/changes>$/);
  });
});
