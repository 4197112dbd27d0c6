// Bundles the command and the pages into a draft of dist/.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

/** A page's script, styles and fonts. `entry` is its `main.tsx`, from the root. */
export function bundlePage(root, draft, entry) {
  return build({
    absWorkingDir: root,
    entryPoints: [entry],
    outdir: join(draft, dirname(entry)),
    publicPath: `/assets/${entry.split('/')[1]}`,
    tsconfig: 'tsconfig.page.json',
    loader: { '.woff2': 'file', '.woff': 'file', '.svg': 'file', '.png': 'file' },
    format: 'esm',
    target: 'es2022',
    bundle: true,
    minify: true,
    logLevel: 'error',
  });
}

/** Leaves out the parts of two packages that no command uses, and that each would have to load. */
const withoutUnused = {
  name: 'without-unused',
  setup({ onLoad }) {
    // Zod's English messages are imported by their own path.
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({ contents: '' }));
    // These are Temporal's message types. Those of its cloud's administration and of its workers are a third of them.
    onLoad({ filter: /@temporalio\/proto\/protos\/json-module\.js$/ }, ({ path }) => {
      const { coresdk, ...types } = createRequire(path)(path).toJSON().nested;
      delete types.temporal.nested.api.nested.cloud;
      const json = JSON.stringify(JSON.stringify(types));
      return { contents: `module.exports = new (require('protobufjs/light').Root)().addJSON(JSON.parse(${json}));` };
    });
  },
};

/** Loading a thousand small modules would be most of a command's time, so `dist/command/` holds them as a few. */
export function bundleCommand(draft) {
  const outdir = join(draft, 'command');
  const isOurs = (path) => path.startsWith(`${draft}/`);
  const inPlace = {
    name: 'in-place',
    setup({ onLoad, onResolve }) {
      // Our modules find files and programs by their own place in dist/.
      onLoad({ filter: /\.js$/ }, ({ path }) => {
        if (!isOurs(path)) return undefined;
        const url = `new URL(${JSON.stringify(relative(outdir, path))}, import.meta.url).href`;
        return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url) };
      });
      // Packages that only some commands load stay where they are, and so does the worker.
      onResolve({ filter: /./ }, ({ path, kind, importer, resolveDir }) => {
        if (kind !== 'dynamic-import' || !isOurs(importer)) return undefined;
        if (!path.startsWith('.')) return { path, external: true };
        const file = resolve(resolveDir, path);
        return file === join(draft, 'worker/worker.js') ? { path: relative(outdir, file), external: true } : undefined;
      });
    },
  };
  return build({
    // Paths in the bundle, and so its chunks' names, are then the same wherever it is built.
    absWorkingDir: draft,
    entryPoints: [join(draft, 'client/cli/main.js')],
    outdir,
    plugins: [inPlace, withoutUnused],
    platform: 'node',
    format: 'esm',
    banner: { js: "import{createRequire as __load}from'node:module';const require=__load(import.meta.url);" },
    // Its main file loads its parts in a way that no bundler can follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    external: ['pg-native'],
    bundle: true,
    splitting: true,
    minifyWhitespace: true,
    logLevel: 'error',
  });
}
