import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { DriverRequest } from './messages.mjs';

export class NoServer extends Error {}

async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), 'close');
  return port;
}

const listening = (): number[] =>
  ['tcp', 'tcp6'].flatMap((table) => {
    try {
      const rows = readFileSync(`/proc/net/${table}`, 'utf8').matchAll(/^ *\d+: \w+:(\w+) \w+:\w+ 0A/gm);
      return [...rows].map(([, port = '']) => Number.parseInt(port, 16));
    } catch {
      return [];
    }
  });

const ask = (origin: string, timeoutMs: number) =>
  fetch(origin, {
    redirect: 'manual',
    headers: { accept: 'text/html' },
    signal: AbortSignal.timeout(Math.max(1, timeoutMs)),
  })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => null);

/** A script may start an API beside its pages, so this long is allowed for a port that serves HTML to show itself. */
const PATIENCE_MS = 15_000;

/** Starts the dev server, and returns its origin. It ends with the sandbox, or with our process group. */
export async function startServer({ command, port: fixed, ownNetwork, startMs }: DriverRequest): Promise<string> {
  const given = fixed ?? (await freePort());
  const taken = listening();
  // Where the network is shared, that would be someone else's server, and the browser would click about in it.
  if (!ownNetwork && fixed && (await ask(`http://127.0.0.1:${fixed}`, 2000)))
    throw new Error(`port ${fixed} is in use already`);
  const env = { ...process.env, PORT: `${given}`, BROWSER: 'none' };
  // Some servers stop when their input ends, so it stays open.
  const child = spawn('bash', ['-c', command], { env, stdio: 'pipe' });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => {
      output = `${output}${stripVTControlCharacters(`${chunk}`)}`.slice(-20_000);
    });

  const isRunning = () => child.exitCode === null && child.signalCode === null;
  let fallback: { origin: string; since: number } | undefined;
  for (const deadline = Date.now() + startMs; Date.now() < deadline && isRunning(); await sleep(100)) {
    const printed = [...output.matchAll(/https?:\/\/(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)/g)].map(
      ([, port]) => Number(port),
    );
    const opened = ownNetwork ? listening().filter((port) => !taken.includes(port)) : [];
    for (const port of fixed ? [fixed] : new Set([...printed, given, ...opened])) {
      for (const origin of [`http://127.0.0.1:${port}`, `http://[::1]:${port}`]) {
        const answer = taken.includes(port) ? null : await ask(origin, deadline - Date.now());
        if (!answer) continue;
        const named = origin.replace('[::1]', 'localhost');
        const isPage =
          answer.status < 400 && (answer.status >= 300 || /<(!doctype|html|script|body)/i.test(answer.text));
        if (fixed || isPage) return named;
        fallback ??= { origin: named, since: Date.now() };
      }
    }
    if (fallback && Date.now() - fallback.since > PATIENCE_MS) return fallback.origin;
  }
  const how = isRunning()
    ? `served nothing in ${startMs / 1000} s`
    : `ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`;
  throw new NoServer(`the dev server (\`${command}\`) ${how}: ${output.trim().slice(-1200)}`);
}
