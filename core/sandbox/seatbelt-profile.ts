import { fileRules } from './seatbelt-files.js';
import { filters, rule } from './seatbelt-language.js';
import type { SandboxSpec } from './spec.js';

// Of the rules for one operation, the last that matches wins. But a rule that names an operation, such as
// `file-read-data`, wins over any for a family, such as `file-read*`. Such rules come last, so that the text reads as it acts.

/** The keychain, the clipboard, Apple events and other programs' preferences are not among these. */
const SERVICES = [
  // Users and groups, and the user's folders under /var/folders
  'system.opendirectoryd.libinfo',
  'system.opendirectoryd.membership',
  'bsd.dirhelper',
  // Logs and notifications
  'logd',
  'system.logger',
  'system.notification_center',
  // Go and pip have the system check certificates, and uv asks it for the proxy.
  'trustd.agent',
  'SystemConfiguration.configd',
  // Dev servers watch files.
  'FSEvents',
  // Headless browsers
  'fonts',
  'FontObjectsServer',
  'PowerManagement.control',
];

/** A browser that is installed as an app aborts without these, even when it is headless. Opening other apps stays denied. */
const DESKTOP_SERVICES = [
  'windowserver.active',
  'CARenderServer',
  'coreservices.launchservicesd',
  'CoreServices.coreservicesd',
  'lsd.mapdb',
];

/** Chromium's processes find each other through Mach services, whose names start with the id of its bundle. */
const CHROMIUM_IDS = ['org.chromium.Chromium', 'com.google.Chrome', 'com.google.chrome.for.testing'];
const CHROMIUM_SERVICES = [
  ...CHROMIUM_IDS.map((id) => `${id}.MachPortRendezvousServer.`),
  ...['org.chromium', ...CHROMIUM_IDS].map((id) => `${id}.crashpad.`),
];

/** These are prefixes. Not all of `kern` is here, since `kern.procargs2` holds the environment of the user's other processes. */
const SYSCTLS = [
  ...['hw.', 'machdep.', 'vm.', 'sysctl.', 'net.routetable.', 'security.mac.'],
  ...['os', 'ios', 'version', 'hostname', 'boot', 'clockrate', 'secure_kernel', 'willshutdown', 'hv_', 'tcsm_']
    .concat(['max', 'argmax', 'ngroups', 'usrstack', 'posix', 'ipc.', 'proc.'])
    .map((name) => `kern.${name}`),
];

const services = (names: string[]) =>
  filters(
    'global-name',
    names.map((name) => `com.apple.${name}`),
  );

const PROCESSES = [
  '(allow process-exec process-fork ipc-posix-sem ipc-posix-shm)',
  '(allow signal process-info* mach-priv-task-port (target same-sandbox))',
  // This is the other way to another process's environment, and the default does not deny it.
  '(deny process-info-pidinfo)',
  '(allow process-info-pidinfo (target same-sandbox))',
];

const SYSTEM = [
  ...rule('allow sysctl-read', filters('sysctl-name-prefix', SYSCTLS)),
  // The first is set by V8. The second is a question that the JVM asks in the form of a write.
  ...rule('allow sysctl-write', filters('sysctl-name', ['kern.tcsm_enable', 'kern.grade_cputype'])),
  '(allow user-preference-read iokit-get-properties)',
  ...rule(
    'allow iokit-open',
    filters('iokit-registry-entry-class', ['RootDomainUserClient', 'IOSurfaceRootUserClient']),
  ),
  ...rule('allow mach-lookup', [...services(SERVICES), ...filters('global-name-prefix', CHROMIUM_SERVICES)]),
  ...rule(
    'allow mach-register',
    filters('global-name-prefix', ['org.chromium.', ...CHROMIUM_IDS.map((id) => `${id}.`)]),
  ),
  '(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
  // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading.
  '(deny system-fcntl (fcntl-command 80 110))',
];

/** A command may use the terminals that it opens, for which the system gives it this extension, but not the user's. */
const TERMINALS = '(regex #"^/dev/ttys[0-9]+$")';
const DEVICES = [
  '(allow pseudo-tty)',
  '(allow file-ioctl (subpath "/dev"))',
  '(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+)$"))',
  `(deny file-read-data ${TERMINALS})`,
  `(allow file-read-data file-write* (require-all ${TERMINALS} (extension "com.apple.sandbox.pty")))`,
];

function socketRules(writable: string[]): string[] {
  const at = (end: string) => filters('subpath', writable).map((folder) => `(${end} unix-socket ${folder})`);
  return [
    '(allow system-socket (socket-domain AF_UNIX))',
    ...rule('allow network-bind network-inbound', at('local')),
    ...rule('allow network-outbound', at('remote')),
  ];
}

/** A Mac has no private loopback, so a command uses the machine's own. Every other host is behind the proxy. */
function loopbackRules(closedPorts: number[]): string[] {
  const closed = closedPorts.flatMap((port) => [`*:${port}`, `localhost:${port}`]);
  return [
    // `localhost` would not match a socket that serves both IPv4 and IPv6.
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    ...rule('deny network-outbound', filters('remote ip', closed)),
    // Otherwise a command could take a server's place while that restarts.
    ...rule('deny network-bind', filters('local ip', closed)),
  ];
}

export function seatbeltProfile(spec: SandboxSpec, closedPorts: number[]): string {
  const { rules, writable } = fileRules(spec);
  return [
    '(version 1)',
    '(deny default)',
    ...PROCESSES,
    ...SYSTEM,
    ...(spec.opensBrowser ? rule('allow mach-lookup', services(DESKTOP_SERVICES)) : []),
    ...rules,
    ...DEVICES,
    ...socketRules(writable),
    ...(spec.egressProxy ? loopbackRules(closedPorts) : []),
  ].join('\n');
}
