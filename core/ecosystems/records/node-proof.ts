import type { Ecosystem } from '../ecosystem.js';

/** A line at the top level of a file that begins or ends something with no effect when the program runs. */
const ABOUT_TYPES = /^(import (?!['"])|(export )?(type|interface|declare) |export \{\s*\}|[\])}>|&]|\/[/*])/;

export const proof: Ecosystem['proof'] = {
  language: {
    files: /\.[cm]?[jt]sx?$/,
    // TypeScript does not narrow types in code that it knows to be unreachable, so the statement has a condition.
    failOnLoad: (text) => text.replace(/^(#!.*\n)?/, "$&if (Date.now()) throw new Error('Broken on purpose');\n"),
    isOnlyTypes: (text) =>
      /^(export )?(type|interface|declare) /m.test(text) &&
      (text.match(/^\S.*/gm) ?? []).every((line) => ABOUT_TYPES.test(line)),
  },
  tests: /\.(test|spec)-d\.[cm]?ts$|(^|\/)test-d\//,
  notSource: /\.config\.[cm]?[jt]s$|\.flow$/,
  // This is how node:test names a file that reported no test, and Mocha a hook that failed.
  wholeFile: /^\S+\.[cm]?[jt]s$|(^| > )"(before|after) (all|each)" hook\b/,
  expectsFailure: /\b(?:it|test)(?:\.\w+)*\.(?:fails|failing)(?:\.\w+)*\(\s*(['"`])(?<name>.+?)\1/g,
  declaresTests: /['"]node:test['"][\s\S]*^\s*(await )?(test|it|describe|suite)\(/m,
  linters: {
    folder: 'node_modules/.bin',
    names: 'eslint prettier biome oxlint oxfmt xo standard semistandard jshint knip tsd flow eclint'.split(' '),
    compilers: ['tsc', 'vue-tsc'],
  },
  narrow(command, testFiles) {
    const files = testFiles.join(' ');
    if (/^npm (run )?test\S*$/.test(command)) return `${command} -- ${files}`;
    const takesFiles = /^(pnpm|yarn|bun) (run )?test\S*$|\b(vitest( run)?|jest|mocha|ava|node --test)( -\S+)*$/;
    return takesFiles.test(command) ? `${command} ${files}` : null;
  },
};
