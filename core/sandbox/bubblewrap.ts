import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from '../system/command.js';
import { isWithin } from '../system/files.js';
import type { Command } from '../system/spawn.js';
import { proxyVariables, type SandboxSpec } from './spec.js';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/opt', '/nix/store', '/snap', '/home/linuxbrew'];

// Not all of /etc: it holds private keys and passwords, which a user who is root could read.
const ETC =
  /^(alternatives|ca-certificates.*|chromium.*|crypto-policies|fonts|group|hosts|ld\.so.*|localtime|mime\.types|nsswitch\.conf|os-release|passwd|perl|protocols|services|timezone|debian_version)$/;
const CERTIFICATES = [
  '/etc/ssl/certs',
  '/etc/ssl/cert.pem',
  '/etc/ssl/openssl.cnf',
  '/etc/pki/ca-trust',
  '/etc/pki/java',
  '/etc/pki/tls/certs',
  '/etc/pki/tls/cert.pem',
];

const RUN_SCRIPT = `IFS= read -r -d '' -u 4 && exec bash -c "$REPLY" 4<&-`;
const SOCKETS = '/run/nightyard';
const PROXY_PORT = 31280;

/** Runs a script with its own mounts, processes and network, and with only the spec's paths in sight. */
export function bubblewrap(programs: { bwrap: string; socat: string }, spec: SandboxSpec, script: string): Command {
  const { egressProxy, hidden } = spec;
  const socat = realpathSync(programs.socat);
  const system = SYSTEM.filter((path) => existsSync(path));
  const inSystem = (path: string) => system.some((folder) => isWithin(folder, path));
  const covered = spec.covered.filter((path) => inSystem(path) && !system.includes(path) && existsSync(path));
  const outsideSystem = (path: string) => !inSystem(path) || covered.some((folder) => isWithin(folder, path));
  const socatNeeds = egressProxy ? [socat, join(dirname(socat), '../lib'), join(dirname(socat), '../root')] : [];
  const shared = [...spec.readable, ...socatNeeds].filter((path) => !isWithin(hidden, path) && outsideSystem(path));
  const own = [...spec.readable, ...socatNeeds].filter((path) => isWithin(hidden, path));
  const shown = [ETC, ...(spec.etc ?? [])];
  const etc = readdirSync('/etc').flatMap((name) =>
    shown.some((pattern) => pattern.test(name)) ? `/etc/${name}` : [],
  );

  const args = [
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL', '--proc', '/proc', '--dev', '/dev'],
    ...mountTemp(spec.temp, [hidden, ...shared, ...spec.writable]),
    ...system.flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path],
    ),
    ...covered.flatMap((path) => ['--tmpfs', path]),
    ...[...etc, ...CERTIFICATES, ...shared].flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--tmpfs', hidden],
    ...own.flatMap((path) => ['--ro-bind-try', path, path]),
    ...[...spec.writable, spec.temp].flatMap((path) => ['--bind', path, path]),
    ...Object.entries(spec.aliases ?? {}).flatMap(([alias, path]) => [
      spec.writable.includes(path) ? '--bind' : '--ro-bind',
      path,
      alias,
    ]),
    ...(egressProxy ? ['--ro-bind', egressProxy.folder, SOCKETS] : []),
    ...['--remount-ro', hidden, '--remount-ro', '/', '--chdir', spec.cwd],
    ...['bash', '-c', egressProxy ? `${bridges(socat, egressProxy.ports)}\n${RUN_SCRIPT}` : RUN_SCRIPT],
  ];
  // Variables go by the environment, not by arguments, where any user could read an allowed secret.
  const env = { ...spec.env, TMPDIR: '/tmp', ...(egressProxy && proxyVariables(spec, PROXY_PORT)) };
  // A command with no network is a script of our own, which has no use for /dev/stdout.
  return { program: programs.bwrap, args, cwd: '/', env, stdinScript: script, needsPipes: Boolean(egressProxy) };
}

/**
 * Makes the workspace's temp folder /tmp, so that it lasts between commands. Other mounts may lie under /tmp, and bwrap
 * would follow any link that a command had left on the way to them. So each folder of /tmp that leads to a mount is a new,
 * empty file system, which no command can replace. Where that cannot be done, all of /tmp is new.
 */
function mountTemp(temp: string, mounts: string[]): string[] {
  const names = new Set(mounts.flatMap((path) => (isWithin('/tmp', path) ? (path.split('/')[2] ?? '') : [])));
  const isFolderOrAbsent = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true;
  const canCover = (name: string) => name && [temp, '/tmp'].every((folder) => isFolderOrAbsent(join(folder, name)));
  if (![...names].every(canCover)) return ['--tmpfs', '/tmp'];
  return ['--bind', temp, '/tmp', ...[...names].flatMap((name) => ['--tmpfs', join('/tmp', name)])];
}

/**
 * Opens the egress proxy's sockets as ports of the sandbox's own loopback, and waits until socat's log says that they listen.
 * Nothing reads the log after that.
 */
function bridges(socat: string, ports: number[]): string {
  const listen = `TCP-LISTEN:$1,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=128 UNIX-CONNECT:${SOCKETS}/$2`;
  return [
    'bridge() {',
    `  while read -r -t 10 line; do [[ $line != *' listening on '* ]] || return 0; done < <(`,
    `    trap '' PIPE; ${quote(socat)} -d -d ${listen} 2>&1 >/dev/null 4<&- &`,
    '  )',
    '  echo "nightyard: socat did not start in the sandbox" >&2; exit 126',
    '}',
    `bridge ${PROXY_PORT} proxy`,
    ...ports.map((port) => `bridge ${port} ${port}`),
  ].join('\n');
}
