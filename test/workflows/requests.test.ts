import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, change, inTurn, long, read, understood } from '../support/script.js';
import { test } from '../support/world.js';

describe.concurrent('the requests of a build', () => {
  test("keep the implementer's first one under 5,500 bytes on a one-line task", async ({ world }) => {
    const { model } = await world.run({ script: { implementer: change({ 'src/T1.txt': 'one line\n' }) } });

    expect(Buffer.byteLength(JSON.stringify(model.of('implementer')[0].body))).toBeLessThan(5500);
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
    const { model } = await world.run({ files, script: { intake, implementer: change({ 'src/T1.txt': long() }) } });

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
  });
});
