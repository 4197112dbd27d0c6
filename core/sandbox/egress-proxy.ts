import { once } from 'node:events';
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isLoopback } from '../system/network.js';
import { identifyProcess, isAlive } from '../system/processes.js';
import { STANDBY_MS } from '../system/standby.js';

export interface EgressRules {
  /** `name`, `*.name` or `name:port`. Without a port, only 80 and 443. */
  hosts: string[];
  /** Ports of the host's loopback. */
  ports: number[];
}

/** A command's only ways out of the sandbox. */
export interface EgressProxy {
  /** Holds the socket `proxy`, and one named after each allowed port. */
  folder: string;
  /** The proxy on loopback, where the sandbox has no network of its own. */
  port?: number;
  ports: number[];
  /** The hosts that the command asked for in vain. */
  refused: Set<string>;
}

const MAX_REFUSED = 100;

export function allows({ hosts, ports }: EgressRules, hostname: string, port: number): boolean {
  if (isLoopback(hostname)) return ports.includes(port);
  const name = hostname.toLowerCase();
  return hosts.some((rule) => {
    const [pattern = '', rulePort] = rule.toLowerCase().split(':');
    const named = pattern.startsWith('*.') ? name.endsWith(pattern.slice(1)) : name === pattern;
    return named && (rulePort ? Number(rulePort) === port : port === 80 || port === 443);
  });
}

/** Makes this process's folder of sockets, and clears away those of workers that were killed. */
function newRoot(): string {
  for (const name of readdirSync(tmpdir())) {
    const [, pid] = /^nightyard-gateways-(\d+)-/.exec(name) ?? [];
    const path = join(tmpdir(), name);
    const isOurs = pid && lstatSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.();
    if (isOurs && !isAlive(identifyProcess(Number(pid)))) rmSync(path, { recursive: true, force: true });
  }
  return mkdtempSync(join(tmpdir(), `nightyard-gateways-${process.pid}-`));
}

/** Passes connections from a socket in the proxy's folder to a port of the host's loopback. */
async function openBridge({ folder }: EgressProxy, port: number, host = 'localhost'): Promise<net.Server> {
  const bridge = net.createServer({ allowHalfOpen: true }, (inside) => {
    const outside = net.connect({ host, port, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
    for (const [from, to] of [[inside, outside] as const, [outside, inside] as const]) {
      from.on('error', () => to.destroy()).pipe(to);
    }
  });
  await once(bridge.listen(join(folder, `${port}`)), 'listening');
  return bridge;
}

/** A worker's egress proxies. Each serves one command at a time, so it is known who asked for a refused host. */
export class EgressProxies {
  // A socket's path may have only about 100 bytes, so these cannot live under the Nightyard home.
  private root: string | undefined;
  private idle: { key: string; workspace: string; proxy: EgressProxy; since: number }[] = [];
  private readonly closers: (() => unknown)[] = [];

  constructor(private readonly upstream: (hostname: string, port: number) => string | undefined = () => undefined) {}

  /**
   * Lends a proxy to one command, until it calls `giveBack`. A workspace gets the proxy that it had last, because the
   * sandbox that stands by there is connected to it. Once no such sandbox can be left, any workspace may get it.
   * `serverPort` is a further port, which is open only until then.
   */
  async lend(rules: EgressRules, workspace: string, serverPort?: number): Promise<EgressProxy & { giveBack(): void }> {
    const key = JSON.stringify(rules);
    // Systems clear old files out of the temp folder, and a worker may run for weeks.
    if (this.root && !existsSync(this.root)) this.idle = [];
    const fitting = this.idle.filter((each) => each.key === key);
    const found =
      fitting.findLast((each) => each.workspace === workspace) ??
      fitting.find(({ since }) => Date.now() - since > STANDBY_MS);
    this.idle = this.idle.filter((each) => each !== found);
    const proxy = found?.proxy ?? (await this.start(rules));
    proxy.refused = new Set();
    const needsBridge = serverPort !== undefined && !proxy.port && !proxy.ports.includes(serverPort);
    const bridge = needsBridge ? await openBridge(proxy, serverPort, '127.0.0.1') : undefined;
    const giveBack = () => {
      bridge?.close();
      this.idle.push({ key, workspace, proxy, since: Date.now() });
    };
    return { ...proxy, ports: needsBridge ? [...proxy.ports, serverPort] : proxy.ports, giveBack };
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.closers.map((close) => close()));
    if (this.root) rmSync(this.root, { recursive: true, force: true });
  }

  private async start(rules: EgressRules): Promise<EgressProxy> {
    // Loaded late, since most commands of the CLI import this file and start no proxy.
    const { Server: ProxyServer, RequestError } = await import('proxy-chain');
    this.root ??= newRoot();
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
    const egressProxy: EgressProxy = {
      folder: mkdtempSync(join(this.root, 'g')),
      ports: rules.ports,
      refused: new Set(),
    };
    const proxy = new ProxyServer({
      prepareRequestFunction: ({ hostname, port }) => {
        if (allows(rules, hostname, port))
          return { upstreamProxyUrl: isLoopback(hostname) ? null : this.upstream(hostname, port) };
        const host =
          port === 80 || port === 443 ? hostname : `${isLoopback(hostname) ? 'localhost' : hostname}:${port}`;
        if (egressProxy.refused.size < MAX_REFUSED) egressProxy.refused.add(host);
        throw new RequestError(`The sandbox does not allow ${host}.`, 403);
      },
    });
    this.closers.push(() => proxy.close(true));
    // proxy-chain takes a connection with no remote address for a dead one, and a Unix socket has none.
    proxy.server.prependListener('connection', (socket) =>
      Object.defineProperty(socket, 'remoteAddress', { value: 'sandbox' }),
    );
    if (process.platform === 'linux') proxy.server.listen(join(egressProxy.folder, 'proxy'));
    else proxy.server.listen(0, '127.0.0.1');
    await once(proxy.server, 'listening');
    const address = proxy.server.address();
    if (address && typeof address === 'object') egressProxy.port = address.port;

    // A command that shares the machine's loopback reaches the allowed ports directly.
    for (const port of egressProxy.port ? [] : rules.ports) {
      const bridge = await openBridge(egressProxy, port);
      this.closers.push(() => bridge.close());
    }
    return egressProxy;
  }
}
