import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished } from 'vitest';
import { findChromium, QUIET_FLAGS } from '../../activities/task/browser/chromium.js';
import { quote } from '../../core/system/command.js';
import { findIn } from '../../core/system/find-program.js';
import { identifyProcess, isAlive } from '../../core/system/processes.js';
import { Installation } from '../../worker/installation.js';
import { writeStack } from '../../worker/stack/record.js';
import { sandboxHost } from '../../worker/stack/sandbox.js';
import { PROJECT } from '../support/repo.js';
import { EXTRA, test } from '../support/workspace.js';

// What ordinary tools need of the real sandbox. These hold on Linux and on a Mac alike, and a Mac is where they are at risk.

const node = (script) => `node -e ${quote(script)}`;
const SOCKET = node(`
  const path = require('os').tmpdir() + '/' + 'a'.repeat(60) + '.sock';
  const server = require('net').createServer((socket) => socket.end()).listen(path, () => {
    console.log(require('fs').existsSync(path));
    require('net').connect(path).resume().on('close', () => server.close());
  })`);

/** Stands in for Temporal: a process that leads its group, and listens on two ports. */
async function startServer(env = {}) {
  const script = `const servers = [0, 0].map((port) => require('net').createServer((s) => s.end()).listen(port, '127.0.0.1'));
    servers[1].on('listening', () => console.log(JSON.stringify(servers.map((each) => each.address().port))));`;
  const child = spawn(process.execPath, ['-e', script], { detached: true, env });
  onTestFinished(() => void child.kill());
  return { identity: identifyProcess(child.pid), ports: JSON.parse(await once(child.stdout, 'data')) };
}

function recordAsTemporal(installation, { identity, ports: [temporal] }) {
  writeStack(installation, { ports: { temporal }, processes: { temporal: identity }, versions: {}, ready: true });
}

describe('a command', () => {
  test.for(['auto', 'none'])(
    'can make a socket in its temp folder with the sandbox %s',
    async (sandbox, { machine }) => {
      const { run } = await machine.open(machine.repo(PROJECT), { sandbox });

      expect(await run(SOCKET)).toMatchObject({ exitCode: 0, output: 'true\n' });
    },
  );

  test('has temporary files and here-documents, even where it cannot write the workspace', async ({ machine }) => {
    const { workspace } = await machine.open(machine.repo(PROJECT));
    const script = `set -e; touch "$(mktemp -d)/a" "$(mktemp -t a.XXXXXX)"; git log --format=%s; cat <<< here; sh -c 'cat <<END\nthere\nEND'`;

    expect((await workspace.run(script, { timeoutMs: 120_000, readOnly: true })).output).toBe('Begin\nhere\nthere\n');
  });

  test('finds no settings in the folders above its workspace', async ({ machine }) => {
    machine.env.NIGHTYARD_HOME = `${machine.env.HOME}/.nightyard`;
    machine.home.write({ '.npmrc': 'fund=false\n' });
    const { run } = await machine.open(machine.repo(PROJECT));
    const look = node(`const fs = require('fs'), path = '${machine.env.HOME}/.npmrc';
      fs.readFile(path, (error) => console.log(fs.existsSync(path), error?.code))`);

    expect((await run(look)).output).toBe('false ENOENT\n');
  });

  test('cannot replace its home or its temp folder with a link', async ({ machine }) => {
    const { run, workspace } = await machine.open(machine.repo(PROJECT));
    const folders = [workspace.home, `${workspace.home}/../tmp`].map(quote).join(' ');

    expect((await run(`for each in ${folders}; do rm -rf "$each" 2> /dev/null || echo kept; done`)).output).toBe(
      'kept\nkept\n',
    );
  });

  test("reaches a server of its own, and none of Temporal's ports", async ({ machine }) => {
    const temporal = await startServer();
    recordAsTemporal(new Installation(machine.env), temporal);
    const { run } = await machine.open(machine.repo(PROJECT));
    const script = node(`const net = require('net');
      const reaches = (port) => new Promise((done) => net.connect(port, '127.0.0.1', () => done(true)).on('error', () => done(false)));
      const own = net.createServer().listen(0, async () => {
        console.log(String(await Promise.all([own.address().port, ${temporal.ports}].map(reaches))));
        process.exit();
      })`);

    expect((await run(script)).output).toBe('true,false,false\n');
  });

  test.runIf(process.platform === 'darwin')("cannot ask for another process's environment", async ({ machine }) => {
    const { identity } = await startServer({ KEY: 'PLANTED' });
    const { run } = await machine.open(machine.repo(PROJECT));
    // 1 and 49 are CTL_KERN and KERN_PROCARGS2.
    const script = `/usr/bin/python3 -c 'from ctypes import *
text, size = create_string_buffer(1 << 18), c_size_t(1 << 18)
CDLL(None).sysctl((c_int * 3)(1, 49, ${identity.pid}), 3, text, byref(size), None, c_size_t(0))
print(b"PLANTED" in text.raw)'`;

    expect([execSync(script).toString(), (await run(script)).output]).toEqual(['True\n', 'False\n']);
  });

  test('can start Chromium', EXTRA, async ({ machine }) => {
    const { workspace } = await machine.open(machine.repo(PROJECT));
    const browser = findChromium(process.env.PATH);
    const flags = [
      ...QUIET_FLAGS,
      '--headless',
      '--no-sandbox',
      '--use-mock-keychain',
      '--user-data-dir="$TMPDIR/profile"',
    ];
    const script = `${quote(browser)} ${flags.join(' ')} --dump-dom 'data:text/html,<script>document.write(6 * 7)</script>'`;

    expect((await workspace.run(script, { timeoutMs: 120_000, opensBrowser: true })).output).toContain('>42<');
  });

  test('leaves no daemon behind, even with no sandbox', EXTRA, async ({ machine }) => {
    const { workspace } = await machine.open(machine.repo(PROJECT), { sandbox: 'none' });
    // The watchdog knows only the processes that it has seen, so the command must outlast a few of its polls.
    const script = `set -m; sleep 60 > /dev/null 2>&1 & echo $!; sleep 3`;
    let daemon: unknown;
    await workspace.run(script, { timeoutMs: 120_000, onOutput: (pid) => (daemon ??= identifyProcess(Number(pid))) });

    expect(daemon.started).not.toBe('gone');
    await expect.poll(() => isAlive(daemon), { timeout: 30_000 }).toBe(false);
  });
});

test.runIf(findIn(['/usr/sbin', '/usr/bin'], 'lsof'))(
  "the ports to close on a Mac are all of Temporal's, and that of a proxy on the machine",
  async ({ machine }) => {
    const proxies = { http_proxy: 'http://proxy.example.invalid:8080', https_proxy: '127.0.0.1:7890' };
    const installation = new Installation({ ...machine.env, ...proxies });
    const [temporal, other] = [await startServer(), await startServer()];
    recordAsTemporal(installation, temporal);
    expect(new Set(sandboxHost(installation).closedPorts())).toEqual(new Set([...temporal.ports, 7890]));

    recordAsTemporal(installation, { ...temporal, identity: other.identity });
    expect(sandboxHost(installation).closedPorts).toThrow("cannot close Temporal's ports");
  },
);

test('a file that is renamed to another case is seen where git ignores case', async ({ machine }) => {
  const { submit, clone, base } = await machine.open(machine.repo({ 'src/Menu.js': 'a', 'src/b.js': 'b' }));
  const tree = await submit('git config core.ignorecase true; mv src/Menu.js src/menu.js; touch src/c.js .DS_Store');

  expect(await clone.list(base, 'src')).toEqual(['Menu.js', 'b.js']);
  expect(await clone.list(tree, '', true)).toEqual(['src/b.js', 'src/c.js', 'src/menu.js']);
});
