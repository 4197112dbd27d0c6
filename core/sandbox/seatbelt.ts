import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Command } from '../system/spawn.js';
import { seatbeltProfile } from './seatbelt-profile.js';
import { proxyVariables, type SandboxSpec } from './spec.js';
import { linkTemp, tempPlaces } from './temp-link.js';

const SEATBELT = '/usr/bin/sandbox-exec';

/** Many programs on a Mac ignore HOME and TMPDIR, and ask the system or read a variable of their own. */
const folderVariables = (link: string, home: string) => ({
  TMPDIR: link,
  // The system then names a subfolder of each of the user's three folders. `mktemp`, clang and the JVM ask it.
  DIRHELPER_USER_DIR_SUFFIX: basename(link),
  // This is the cache of `xcrun`, which starts Apple's git, make and compilers. The user's own says what they run.
  xcrun_db: join(link, 'xcrun_db'),
  // This is where zsh keeps its here-documents.
  TMPPREFIX: join(link, 'zsh'),
  MAC_CHROMIUM_TMPDIR: link,
  CFFIXED_USER_HOME: home,
});

function networkVariables(spec: SandboxSpec, port: number): Record<string, string> {
  const variables = proxyVariables(spec, port);
  // The JVM would reach 127.0.0.1 as ::ffff:127.0.0.1, which Seatbelt does not take for localhost.
  const java = variables.JAVA_TOOL_OPTIONS ?? spec.env.JAVA_TOOL_OPTIONS ?? '';
  return { ...variables, JAVA_TOOL_OPTIONS: `${java} -Djava.net.preferIPv4Stack=true`.trim() };
}

/** Runs a script under a Seatbelt profile. It shares the Mac's files, processes and loopback, less what the profile denies. */
export function seatbelt(spec: SandboxSpec, closedPorts: number[], script: string, places = tempPlaces()): Command {
  const link = linkTemp(spec.temp, places);
  const beside = places.beside.map((folder) => join(folder, basename(link)));
  for (const folder of beside) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const profile = seatbeltProfile(
    { ...spec, readable: [...spec.readable, link], writable: [...spec.writable, ...beside] },
    closedPorts,
  );
  const port = spec.egressProxy?.port;
  const env = {
    ...spec.env,
    ...folderVariables(link, spec.env.HOME ?? link),
    ...(port && networkVariables(spec, port)),
  };
  return { program: SEATBELT, args: ['-p', profile, 'bash', '-c', script], cwd: spec.cwd, env };
}
