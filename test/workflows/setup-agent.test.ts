import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, inTurn, submit } from '../support/script.js';
import { EXTRA, test } from '../support/world.js';

/** A project that no ecosystem's record knows. Only its guide says how it is tested. */
const UNKNOWN = {
  'HACKING.txt': 'Run sh tools/verify.sh before you push.\n',
  'tools/verify.sh': 'test -f ready && sh src/app.sh\n',
  'src/app.sh': 'echo hello\n',
};
const propose = (checks, setup = ['touch ready']) =>
  submit({ setup, checks, sources: ['HACKING.txt'], summary: 'The guide names the script.' });

describe.concurrent('the setup agent', () => {
  test('its commands are tried, used, and remembered until their source changes', async ({ world }) => {
    const repo = world.repo(UNKNOWN);
    const script = { setup: inTurn(bash('cat HACKING.txt'), propose(['sh tools/verify.sh'])) };
    const first = await world.run({ repo, script });
    expect(first.end).toMatchObject({ state: 'done', verified: true });
    expect(first.model.of('setup')[1].news).toContain('Run sh tools/verify.sh');
    expect(await first.events('checks')).toEqual(['Checks: sh tools/verify.sh']);
    expect(repo.changed(first.end)).toEqual(['src/T1.txt']);

    const second = await world.run({ repo, script });
    expect([second.end.verified, second.model.of('setup')]).toEqual([true, []]);

    const sources = async () => (await first.yard.init({ repo: repo.path })).checks.map(({ source }) => source);
    expect(await sources()).toEqual(['HACKING.txt, read by an agent']);
    repo.commit({ 'HACKING.txt': 'We test by hand now.\n' });
    expect(await sources()).toEqual([]);
  });

  test("an answer with no setup does not bring back the manifest's, which failed", EXTRA, async ({ world }) => {
    const files = { ...UNKNOWN, 'package.json': '{ "dependencies": { "a": "file:absent.tgz" } }' };
    const { end } = await world.run({ files, script: { setup: propose(['cat src/*.sh | sh'], []) } });
    expect(end).toMatchObject({ state: 'done', verified: true });
  });

  test.for([
    ['cannot fail', ['true'], 'the same result when the source is broken'],
    ['fails on the base', ['sh tools/verify.sh && exit 1'], 'do not run on the base'],
  ])('a check that %s is not believed', EXTRA, async ([, checks, reason], { world }) => {
    const { end, events } = await world.run({ files: UNKNOWN, script: { setup: propose(checks) } });
    expect(end.verified).toBe(false);
    expect(await events('setup-agent')).toContainEqual(expect.stringContaining(reason));
  });

  test('a check that cannot run is a card with its output, before any implementer is paid', async ({ world }) => {
    const build = await world.run({ files: { ...PROJECT, Makefile: 'test:\n\tno-such-compiler src\n' } });
    const { question } = await build.card('blocked');
    expect(question).toMatch(/`make test` cannot run.*no-such-compiler.*I found no way.*--check/s);
    expect([build.model.of('setup').length, build.model.of('implementer')]).toEqual([1, []]);

    expect(await build.answer('blocked', 'retry', { checks: ['sh check.sh'] })).toMatchObject({ verified: true });
    expect(build.model.of('setup')).toHaveLength(1);
  });
});
