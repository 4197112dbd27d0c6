import type { Commands, Ecosystem, ProjectFiles, ReadFile } from '../ecosystem.js';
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

/** The recipes of the targets that a call of make names, with a call for each of their prerequisites. */
async function scripts([program = '', ...rest]: string[], read: ReadFile) {
  if (!/^g?make$/.test(program)) return null;
  const folder = rest.includes('-C') ? rest[rest.indexOf('-C') + 1] : '.';
  const makefile = (await Promise.all(MAKEFILES.map((name) => read(`${folder}/${name}`)))).find(Boolean) ?? '';
  const text = makefile.replaceAll('\\\n', ' ');
  const rules = [...text.matchAll(/^(\w[\w./ -]*):(?!:?=)([^\n#]*).*\n((?:\t.*\n?|#.*\n|\n)*)/gm)].map(
    ([, targets = '', needs = '', recipe = '']) => ({ targets: targets.split(' '), needs, recipe }),
  );
  const named = rest.filter((word, index) => /^[a-z][\w./:-]*$/i.test(word) && !/^-[Cf]$/.test(rest[index - 1] ?? ''));
  const names = named.length > 0 ? named : [rules[0]?.targets[0] ?? 'all'];

  const values = new Map([...text.matchAll(/^(\w+) *[:?]?= *([\w ./-]*)$/gm)].map(([, name, value]) => [name, value]));
  values.set('MAKE', 'make');
  const toShell = (recipe: string) =>
    recipe
      .replace(/^\t\s*[@+-]*(\$\((info|warning) .*)?/gm, '')
      .replace(/\$\$|\$[({](\w+)[)}]/g, (_, name) => (name ? (values.get(name) ?? `$${name}`) : '$'));
  const callsOf = (needs: string) => (needs.includes('=') ? [] : (needs.match(/(?<!\S)[\w-]+(?!\S)/g) ?? []));
  const lines = rules
    .filter(({ targets }) => targets.some((target) => names.includes(target)))
    .flatMap(({ needs, recipe }) => [...callsOf(needs).map((name) => `make ${name}`), toShell(recipe)]);
  return { names, text: lines.join('\n') };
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
  ci: {
    scripts,
    narrowed: / (TESTS?|RUN|FILE|PKG)=/,
    needless: { 'installs or cleans the project': /^make (.* )?((un)?install-\w+|(dist)?clean)$/ },
  },
  output: {
    couldNotRun: anyLine([
      /g?make: \*\*\* No rule to make target [`'][\w-]+'\. +Stop\.$/,
      /g?make(\[\d+\])?: (\*\*\* )?.*Error 12[67]$/,
      /\S+: (fatal )?error: cannot execute .cc1/,
      // A header in angle brackets is a library's. One in quotes is the project's own.
      /\S+ fatal error: .*(No such file or directory|file not found)\n[\s\d|]*#\s*include\s*</,
    ]),
  },
  toolchain: { programs: ['make', 'cc'], variables: ['CC', 'CXX', 'PKG_CONFIG_PATH'] },
};
