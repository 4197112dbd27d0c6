import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { browserFolder } from '../../activities/task/browser/chromium.js';
import { SANDBOX_NEEDS } from '../../core/ecosystems/environment.js';
import { seatbelt } from '../../core/sandbox/seatbelt.js';
import { seatbeltProfile } from '../../core/sandbox/seatbelt-profile.js';
import { linkTemp, removeStaleLinks } from '../../core/sandbox/temp-link.js';
import { scratchRoot } from '../support/environment.js';
import { evaluator } from '../support/seatbelt.js';

const ME = '/Users/made-up';
const HOME = `${ME}/.nightyard`;
const WORK = `${HOME}/builds/b/scratch/workspaces/T1`;
const SPEC = {
  cwd: `${WORK}/repo`,
  env: {},
  writable: [`${WORK}/repo`, `${WORK}/home`],
  readable: [`${HOME}/builds/b/clone.git`, `${ME}/.cargo/bin`],
  hidden: HOME,
  covered: [ME, '/srv/checkout'],
  temp: `${WORK}/tmp`,
  egressProxy: { port: 50000 },
};
const CLOSED = [7233, 5432];

const profileOf = (changes = {}) => evaluator(seatbeltProfile({ ...SPEC, ...changes }, CLOSED));

const FILE_OPERATIONS = ['file-test-existence', 'file-read-metadata', 'file-read-data', 'file-write-create'];
const ACCESS = {
  'allowed allowed allowed allowed': 'writable',
  'allowed allowed allowed EPERM': 'read-only',
  'allowed allowed EPERM EPERM': 'passable',
  'ENOENT ENOENT ENOENT EPERM': 'absent',
};

function accessTo(path, ask = profileOf()) {
  const answers = FILE_OPERATIONS.map((operation) => ask(operation, { path })).join(' ');
  return ACCESS[answers] ?? answers;
}

function scratch(...folders) {
  const root = scratchRoot();
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const folder of folders) mkdirSync(join(root, folder), { recursive: true });
  return root;
}

describe('the Seatbelt profile', () => {
  test.for([
    [`${WORK}/repo/.git/hooks/pre-commit`, 'writable'],
    [`${WORK}/tmp/a`, 'writable'],
    ['/private/var/tmp/sh-thd-1234', 'writable'],
    ['/dev/null', 'writable'],
    [`${HOME}/builds/b/clone.git/objects/a`, 'read-only'],
    [`${ME}/.cargo/bin/cargo`, 'read-only'],
    ['/opt/homebrew/bin/node', 'read-only'],
    ['/', 'read-only'],
    ['/Users', 'passable'],
    [ME, 'passable'],
    [`${ME}/.cargo`, 'passable'],
    [HOME, 'passable'],
    [WORK, 'passable'],
    [`${ME}/.npmrc`, 'absent'],
    [`${ME}/node_modules`, 'absent'],
    [`${ME}/.cargo/config.toml`, 'absent'],
    [`${ME}/.cargo/credentials.toml`, 'absent'],
    [`${ME}/Library/Keychains/login.keychain-db`, 'absent'],
    [`${HOME}/secrets/b.json`, 'absent'],
    [`${HOME}/stack/stack.json`, 'absent'],
    [`${WORK}/writer.json`, 'absent'],
    [`${WORK}/repo-2/a`, 'absent'],
    ['/srv/checkout/.env', 'absent'],
    ['/private/tmp/a', 'absent'],
    ['/private/var/tmp/a', 'absent'],
    ['/private/var/folders/ab/cd/T/xcrun_db', 'absent'],
    ['/Volumes/Backup/a', 'absent'],
  ])('makes %s %s', ([path, access]) => {
    expect(accessTo(path)).toBe(access);
  });

  test('hides a Nightyard home that lies in a readable folder, except for the workspace', () => {
    const ask = profileOf({ readable: [ME, HOME] });

    expect([`${ME}/a`, `${HOME}/secrets/a`, `${WORK}/repo/a`].map((path) => accessTo(path, ask))).toEqual([
      'read-only',
      'absent',
      'writable',
    ]);
  });

  test('takes a path as text, whatever is in it', () => {
    const odd = `${ME}/a "b") (subpath "/Users") [c]* \\ é`;
    const ask = profileOf({ writable: [odd] });

    expect([`${odd}/a`, `${ME}/a`].map((path) => accessTo(path, ask))).toEqual(['writable', 'absent']);
  });

  test('reaches a toolchain through a chain of links, and nothing beside them', () => {
    const me = scratch('state', 'aliases', 'versions/20/bin');
    symlinkSync(join(me, 'aliases/default'), join(me, 'state/shell'));
    symlinkSync('../versions/20', join(me, 'aliases/default'));
    const ask = profileOf({ covered: [me], readable: [join(me, 'state/shell/bin')] });
    const paths = ['versions/20/bin/node', 'state/shell', 'aliases/default', 'aliases/other', 'versions/20/etc'];

    expect(paths.map((path) => accessTo(join(me, path), ask))).toEqual([
      ...['read-only', 'passable', 'passable'],
      ...['absent', 'absent'],
    ]);
    expect(ask('file-test-existence', { path: join(me, 'state/shell/bin/node') })).toBe('allowed');
  });

  test('opens nothing that a link of a command leads to', () => {
    const me = scratch('repo', 'private');
    symlinkSync(join(me, 'private'), join(me, 'repo/link'));
    const [repo, link] = [join(me, 'repo'), join(me, 'repo/link')];
    const ask = profileOf({ covered: [me], writable: [repo, link], readable: [link] });

    expect(accessTo(join(me, 'private/key'), ask)).toBe('absent');
    expect([repo, link].map((path) => ask('file-write-unlink', { path }))).toEqual(['EPERM', 'allowed']);
  });

  test.for([
    ['network-outbound', '127.0.0.1', 50000, 'allowed'],
    ['network-outbound', '::1', 3000, 'allowed'],
    ['network-outbound', '127.0.0.1', 7233, 'EPERM'],
    ['network-outbound', '::ffff:127.0.0.1', 7233, 'EPERM'],
    ['network-outbound', '0.0.0.0', 5432, 'EPERM'],
    ['network-outbound', '192.0.2.1', 443, 'EPERM'],
    ['network-bind', '::ffff:127.0.0.1', 3000, 'allowed'],
    ['network-bind', '127.0.0.1', 7233, 'EPERM'],
  ])('answers %s for %s port %i: %s', ([operation, host, port, answer]) => {
    const request = { end: operation === 'network-bind' ? 'local' : 'remote', host, port };

    expect(profileOf()(operation, request)).toBe(answer);
    expect(profileOf({ egressProxy: undefined })(operation, request)).toBe('EPERM');
  });

  test.for([
    ['system-socket', { 'socket-domain': 'AF_UNIX' }, 'allowed'],
    ['network-bind', { end: 'local', path: `${WORK}/tmp/tsx-501/1.pipe` }, 'allowed'],
    ['network-outbound', { end: 'remote', path: `${WORK}/tmp/tsx-501/1.pipe` }, 'allowed'],
    ['network-outbound', { end: 'remote', path: `${ME}/.docker/run/docker.sock` }, 'EPERM'],
    ['network-outbound', { end: 'remote', path: '/private/var/run/mDNSResponder' }, 'EPERM'],
    ['sysctl-read', { name: 'hw.ncpu' }, 'allowed'],
    ['sysctl-read', { name: 'kern.osrelease' }, 'allowed'],
    ['sysctl-read', { name: 'kern.procargs2.501' }, 'EPERM'],
    ['process-info-pidinfo', { target: 'same-sandbox' }, 'allowed'],
    ['process-info-pidinfo', { target: 'others' }, 'EPERM'],
    ['signal', { target: 'others' }, 'EPERM'],
    ['file-read-data', { path: '/dev/ttys003' }, 'EPERM'],
    ['file-write-data', { path: '/dev/ttys003' }, 'EPERM'],
    ['file-read-data', { path: '/dev/ttys003', extension: 'com.apple.sandbox.pty' }, 'allowed'],
    ['file-write-data', { path: '/private/var/tmp' }, 'allowed'],
    ['system-fcntl', { 'fcntl-command': '110' }, 'EPERM'],
    ['mach-register', { name: 'org.chromium.Chromium.MachPortRendezvousServer.7' }, 'allowed'],
    ['mach-register', { name: 'com.google.Chrome.apps.AB12' }, 'allowed'],
    ['mach-register', { name: 'com.apple.logd' }, 'EPERM'],
    ['mach-lookup', { name: 'com.google.chrome.for.testing.MachPortRendezvousServer.7' }, 'allowed'],
    ['mach-lookup', { name: 'com.google.Chrome.apps.AB12' }, 'EPERM'],
    ['mach-lookup', { name: 'com.apple.SecurityServer' }, 'EPERM'],
    ['mach-lookup', { name: 'com.apple.pasteboard.1' }, 'EPERM'],
    ['iokit-open', { name: 'RootDomainUserClient' }, 'allowed'],
    ['iokit-open', { name: 'IOHIDLibUserClient' }, 'EPERM'],
    ['lsopen', {}, 'EPERM'],
    ['appleevent-send', {}, 'EPERM'],
  ])('answers %s for %j: %s', ([operation, request, answer]) => {
    expect([false, true].map((opensBrowser) => profileOf({ opensBrowser })(operation, request))).toEqual([
      answer,
      answer,
    ]);
  });

  test('gives the window server to the browser check alone', () => {
    const ask = (opensBrowser) => profileOf({ opensBrowser })('mach-lookup', { name: 'com.apple.windowserver.active' });

    expect([ask(true), ask(false)]).toEqual(['allowed', 'EPERM']);
  });
});

test('a browser that is an app is readable as a whole', () => {
  const programs = ['/Users/a/Applications/Google Chrome.app/Contents/MacOS/Google Chrome', '/opt/chrome/chrome'];

  expect(programs.map(browserFolder)).toEqual(['/Users/a/Applications/Google Chrome.app', '/opt/chrome']);
});

describe('the temp folder of a command on a Mac', () => {
  function mac() {
    const root = scratch('tmp', 'T', 'C', 'one', 'two');
    return { root, places: { links: join(root, 'tmp'), beside: [join(root, 'T'), join(root, 'C')] } };
  }

  test('is named to every kind of program, and is the only one that it can write', () => {
    const { root, places } = mac();
    const temp = join(root, 'one');
    const spec = { ...SPEC, ...SANDBOX_NEEDS, env: { HOME: `${WORK}/home` }, temp, covered: [root] };
    const { env, args } = seatbelt(spec, CLOSED, 'true', places);
    const ask = evaluator(args[1]);
    const own = join(root, 'T', env.DIRHELPER_USER_DIR_SUFFIX);

    expect([realpathSync(env.TMPDIR), existsSync(own)]).toEqual([temp, true]);
    expect([`${temp}/a`, `${own}/tmp.a`, env.TMPDIR, `${root}/T/a`].map((path) => accessTo(path, ask))).toEqual([
      ...['writable', 'writable'],
      ...['passable', 'absent'],
    ]);
    expect(env).toMatchObject({
      xcrun_db: `${env.TMPDIR}/xcrun_db`,
      MAC_CHROMIUM_TMPDIR: env.TMPDIR,
      CFFIXED_USER_HOME: `${WORK}/home`,
      https_proxy: 'http://127.0.0.1:50000',
      JAVA_TOOL_OPTIONS: expect.stringMatching(/proxyPort=50000 .*preferIPv4Stack=true$/),
    });
  });

  test('keeps its link while the workspace lasts, and leaves nothing afterwards', async () => {
    const { root, places } = mac();
    const linkOf = (name) => seatbelt({ ...SPEC, temp: join(root, name) }, [], 'true', places).env.TMPDIR;
    const [one, two] = [linkOf('one'), linkOf('two')];
    rmSync(one);
    expect([linkOf('one'), linkOf('two')]).toEqual([one, two]);

    rmSync(join(root, 'two'), { recursive: true });
    await removeStaleLinks(places);
    expect(['tmp', 'T', 'C'].map((name) => readdirSync(join(root, name)))).toEqual(Array(3).fill([basename(one)]));
  });

  test('is not taken to be whatever has the name of its link', () => {
    const { root, places } = mac();
    const link = linkTemp(join(root, 'one'), places);
    rmSync(link);
    writeFileSync(link, '');

    expect(() => linkTemp(join(root, 'one'), places)).toThrow(`${link} is in the way`);
  });
});
