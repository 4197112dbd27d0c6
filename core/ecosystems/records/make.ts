import type { Commands, Ecosystem, ProjectFiles } from '../ecosystem.js';
import { anyLine } from '../patterns.js';

/** In the order in which make looks for them. */
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

async function detect({ names, read }: ProjectFiles): Promise<Commands | null> {
  const makefile = MAKEFILES.find((name) => names.includes(name));
  if (!makefile) return null;
  const text = (await read(makefile)) ?? '';
  const has = (target: string) => new RegExp(`^([\\w-]+ +)*${target}( +[\\w-]+)* *:(?!:?=)`, 'm').test(text);
  const test = ['test', 'check', 'tests'].find(has);
  // A test target often compiles only the files that it tests. Without a compiler, `all` could mean anything.
  const compiles = test !== undefined && /\$[({](CC|CXX)[)}]|^(C|CXX)FLAGS\b/m.test(text);
  const build = ['build', ...(compiles ? ['all'] : [])].find(has);
  const checks = [['lint'].find(has), build, test].flatMap((target) => (target ? `make ${target}` : []));
  return { setup: [], checks, optional: ['make lint'] };
}

export const make: Ecosystem = {
  files: { manifests: MAKEFILES, checkConfig: /(^|\/)(GNU)?[Mm]akefile$/, litter: ['*.gcda', '*.gcno', '*.dSYM/'] },
  commands: {
    detect,
    isFallback: true,
    calledScripts: async (commands, read) =>
      commands.some((command) => /\bmake\b/.test(command))
        ? [(await Promise.all(MAKEFILES.map(read))).find(Boolean) ?? '']
        : [],
  },
  output: {
    couldNotRun: anyLine([
      /g?make(\[\d+\])?: (\*\*\* )?.*Error 12[67]$/,
      /\S+: (fatal )?error: cannot execute .cc1/,
      // A header in angle brackets is a library's. One in quotes is the project's own.
      /\S+ fatal error: .*(No such file or directory|file not found)\n[\s\d|]*#\s*include\s*</,
    ]),
  },
  toolchain: { programs: ['make', 'cc'], variables: ['CC', 'CXX', 'PKG_CONFIG_PATH'] },
};
