import { listAll } from './index.js';

// Tells a check that the machine or the sandbox stopped from one that found a fault in the project.

const CERTAIN = [/^(bwrap|sandbox-exec): /m, ...listAll(({ output }) => output?.couldNotRun)];

/** What any program may print when it is stopped. A test or a compiler can quote these too, so they count for less. */
const OBSTACLES = [
  // A host is unknown, or a download is refused.
  /could(n't| not) resolve (host|proxy)|unknown host \w+\.|Temporary failure in name resolution|Name or service not known|nodename nor servname provided|: no such host$|getaddrinfo (ENOTFOUND|EAI_AGAIN)|Network is unreachable/im,
  /The sandbox does not allow |CONNECT tunnel failed|from proxy after CONNECT|Tunnel connection failed|tunneling socket could not be established|Proxy tunneling failed|Unable to tunnel through proxy/,
  /unable to get local issuer certificate|certificate signed by unknown authority|self.signed certificate in certificate chain/,
  // A folder, such as the user's real home, cannot be written.
  /Read-only file system|\bEROFS\b/i,
  // Seatbelt says this of whatever it denies.
  /: operation not permitted\b/i,
  // A program is missing, in a script that does not pass the shell's exit code on.
  /^(\S*\/)?(ba|da|z)?sh: (line )?(\d+: )?\S+: (command )?not found$|^\S+: line \d+: \S+: command not found$|^(\/usr\/bin\/)?env: .+: No such file or directory$/m,
  /^No (preset )?version (is set|installed) for command|: error while loading shared libraries: /m,
  /^xcrun: error: |^xcode-select: (error|note): |^dyld(\[\d+\])?: Library not loaded: /m,
  // A module of Perl or Ruby is missing.
  /^Can't locate \S+\.pm in @INC|cannot load such file -- \w/m,
  // The command is not valid in the shell, or its folder is missing.
  /^(\S*\/)?bash: (-c: line \d+: (syntax error|unexpected EOF)|line \d+: cd: .+: No such file or directory$)/m,
  // Git's remote or Docker's daemon is out of reach.
  /^fatal: Could not read from remote repository|Cannot connect to the Docker daemon/m,
  // A library that a compiled language links with is missing.
  /\bld(\.\w+)?: (cannot find -l|library .*not found)|was not found in the pkg-config search path/,
  // Git lacks a ref.
  /^fatal: (ambiguous argument .*: unknown revision|bad (revision|object)|(Not a valid|invalid) (object|commit) name|Invalid (revision range|symmetric difference)|couldn't find remote ref|Needed a single revision|.*: no merge base)/im,
];

const FAULTS = [
  // The totals of runners whose failing tests we cannot name
  /\b[1-9]\d* (failing\b|(tests? )?failed\b|failures?\b)|\b(Failures|Failed): +[1-9]|^FAILED \((failures|errors)=|^# fail [1-9]/m,
  // A compiler's error at a line of the source
  /^error\[E\d+\]|^\S+:\d+:(\d+:)? error: |^\[ERROR\] \S+:\[\d+,\d+\]/m,
];

/** What stops a command is among the last things that it prints. Earlier lines may be a warning, or a test's own output. */
const LAST_LINES = 80;
/** A line of source in a compiler's message. An `#include` stays, since it shows whose header is missing. */
const QUOTED_SOURCE = /^[\s>]*\d+ [|│](?!\s*#\s*include)/;

function findLine(lines: string[], patterns: RegExp[]): string | undefined {
  const text = lines.join('\n');
  const starts = patterns.map((pattern) => text.search(pattern)).filter((start) => start >= 0);
  return starts.length > 0 ? lines[text.slice(0, Math.min(...starts)).split('\n').length - 1] : undefined;
}

/** The line which shows that a failed command never got as far as checking, if there is one. */
export function findObstacleLine(output: string): string | undefined {
  const lines = output
    .split(/\r?\n/)
    .filter((line) => line.trim() && !QUOTED_SOURCE.test(line))
    .map((line) => line.slice(0, 2000));
  return (
    findLine(lines, CERTAIN) ?? (findLine(lines, FAULTS) ? undefined : findLine(lines.slice(-LAST_LINES), OBSTACLES))
  );
}
