import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect } from 'vitest';
import { launchdAgent, systemdUnit } from '../../dist/client/service/files.js';
import { LoginService } from '../../dist/client/service/index.js';
import { isStackUp } from '../../dist/worker/stack/control.js';
import { test } from '../support/world.js';

/** Gives the world a user of its own, and stand-ins for the service managers. Returns a reader of their calls. */
function withManagers(world, exitCode = 0) {
  const [bin, log] = [world.path('bin'), world.path('calls')];
  mkdirSync(bin);
  for (const name of ['systemctl', 'loginctl', 'launchctl'])
    writeFileSync(`${bin}/${name}`, `#!/bin/sh\necho "${name} $*" >> '${log}'\nexit ${exitCode}\n`, { mode: 0o755 });
  Object.assign(world.env, { PATH: `${bin}:${world.env.PATH}`, HOME: world.folder, NIGHTYARD_HOME: '' });
  return () => readFileSync(log, 'utf8').trim().split('\n');
}

describe('the service', () => {
  test('quotes paths as each manager reads them', () => {
    const words = ['/my node/node', '/a "b" \\c/login.js', '/100% $HOME & <more>'];

    expect(systemdUnit(words)).toContain(
      '\nExecStart=-"/my node/node" "/a \\"b\\" \\\\c/login.js" "/100%% $$HOME & <more>"\n',
    );
    expect(launchdAgent('nightyard', words, '/log')).toContain('<string>/100% $HOME &#38; &#60;more&#62;</string>');
    expect(systemdUnit(words) + launchdAgent('nightyard', words, '/log')).not.toMatch(/Restart|KeepAlive/);
  });

  test('is a systemd user unit with no secret in it', async ({ world }) => {
    const calls = withManagers(world);
    const env = { OPENAI_API_KEY: 'sk-secret', NIGHTYARD_DATABASE_URL: 'postgres://me:secret@127.0.0.1:9/db' };
    const file = world.path('.config/systemd/user/nightyard.service');

    expect(await world.cli(['service', 'install'], { env })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('loginctl enable-linger'),
    });
    expect(readFileSync(file, 'utf8')).not.toContain('secret');
    expect(readFileSync(world.path('.nightyard/secrets/.service.json'), 'utf8')).not.toContain('sk-secret');
    expect((await world.cli(['service', 'uninstall', '--json'])).json).toEqual({ removed: file });
    expect([file, world.path('.nightyard/secrets/.service.json')].filter(existsSync)).toEqual([]);
    expect(calls().filter((call) => call.includes('able'))).toEqual([
      'systemctl --user enable nightyard.service',
      'systemctl --user disable nightyard.service',
    ]);
  });

  test('is a launchd agent on a Mac, and each home has its own', async ({ world }) => {
    const calls = withManagers(world);
    const service = (env?) => new LoginService(world.yard(env).installation, 'darwin');
    const other = await service({ NIGHTYARD_HOME: world.path('other') }).install();
    const { file } = await service().install();

    expect(file).toBe(world.path('Library/LaunchAgents/nightyard.plist'));
    expect(calls().at(-1)).toBe(`launchctl enable gui/${process.getuid()}/nightyard`);
    await service().uninstall();
    expect([file, other.file].map(existsSync)).toEqual([false, true]);
  });

  test('gives a command that starts the stack from a bare environment, where there is no manager', async ({
    world,
  }) => {
    withManagers(world, 1);
    world.ownHome('my home');
    const { code, stdout } = await world.cli(['service', 'install']);
    expect([code, existsSync(world.path('.config'))]).toEqual([1, false]);

    await promisify(execFile)('/bin/sh', ['-c', /@reboot (.*)/.exec(stdout)[1]], { env: {} });
    expect(isStackUp(world.yard().installation)).toBe(true);
  });
});
