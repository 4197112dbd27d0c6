import type { Commands, Ecosystem, ProjectFiles } from '../ecosystem.js';
import { ctest } from '../results/ctest.js';

async function detect({ names, read }: ProjectFiles): Promise<Commands | null> {
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].find((name) => names.includes(name));
  if (!makefile) return null;
  const text = (await read(makefile)) ?? '';
  const has = (target: string) => new RegExp(`^([\\w-]+ +)*${target}( +[\\w-]+)* *:(?!=)`, 'm').test(text);
  const targets = ['lint', 'build', has('test') ? 'test' : 'check'].filter(has);
  return { setup: [], checks: targets.map((target) => `make ${target}`) };
}

export const make: Ecosystem = {
  files: { manifests: ['Makefile'], checkConfig: /(^|\/)(GNU)?[Mm]akefile$/ },
  commands: {
    detect,
    isFallback: true,
    calledScripts: async (commands, read) =>
      commands.some((command) => /\bmake\b/.test(command)) ? [(await read('Makefile')) ?? ''] : [],
  },
  output: { couldNotRun: /^make(\[\d+\])?: .*Error 12[67]$/m },
  toolchain: { programs: ['make'] },
  testRunners: [ctest],
};
