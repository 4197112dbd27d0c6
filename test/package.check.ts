import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { Repo } from './support/repo.js';
import { test } from './support/world.js';

// `npm run test:package`. It installs from the registry, so it is no part of `npm test`.

async function run(program, args, options) {
  const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 1e8, ...options }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** npm needs the user's registry and cache, but not the settings that it gave this script. */
const npm = (cwd, ...args) =>
  run('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], {
    cwd,
    env: Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)/.test(name)),
    ),
  });

/** Spares most of an install's downloads. npm removes each of these packages that ours does not declare. */
function lendPackages(from, to) {
  mkdirSync(to, { recursive: true });
  // npm writes its own records in place, which through a link would change ours.
  for (const entry of readdirSync(from, { withFileTypes: true }).filter(({ name }) => !/^\.(pack|vite)/.test(name))) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) lendPackages(source, target);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else {
      try {
        linkSync(source, target);
      } catch {
        copyFileSync(source, target);
      }
    }
  }
}

/** The working tree as a repository, so that what is not yet committed is tested too. */
async function gitUrl(world) {
  const files = (await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])).split('\0');
  const copy = world.repo(null, 'source');
  for (const file of files.filter((each) => each && existsSync(each))) cpSync(file, join(copy.path, file));
  copy.commit({});
  return `git+file://${copy.path}`;
}

const tarball = async (world) =>
  world.path((await npm('.', 'pack', '--silent', '--pack-destination', world.folder)).trim());

async function install(project, source) {
  lendPackages(resolve('node_modules'), join(project, 'node_modules'));
  writeFileSync(join(project, 'package.json'), '{"type": "module"}');
  await npm(project, 'install', '--allow-git=root', await source);
  const isInstalled = (name) => existsSync(join(project, 'node_modules', name));
  expect(['typescript', 'preact', '@types/pg', 'nightyard/scripts'].filter(isInstalled)).toEqual([]);
  return project;
}

/** Each file of the installed package. The workflow bundle's source map names the folder that it was built in. */
function filesOf(project) {
  const root = join(project, 'node_modules/nightyard');
  const names = readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile());
  const digest = (name) => {
    const text = readFileSync(join(root, name), 'latin1');
    const placeless = text.replace(/^\/\/# sourceMappingURL=data:.*/gm, '');
    return createHash('sha256')
      .update(name.endsWith('bundle.js') ? placeless : text)
      .digest('hex');
  };
  return Object.fromEntries(names.map((name) => [name, digest(name)]));
}

const SCRIPT = `
import { InputError, Nightyard, type Status } from 'nightyard';

const yard = new Nightyard();
const { id } = await yard.start({ goal: 'Add a file', repo: process.argv[2] ?? '', profile: 'bounded' });
const end: Status = await yard.wait(id);
// @ts-expect-error Types that had fallen back to \`any\` would let this pass.
const refused = await yard.start({ goal: 'Add a file', profile: 'reckless' }).catch((error) => error instanceof InputError);
console.log(JSON.stringify({ end, refused, dashboard: (await yard.up()).dashboard }));
await yard.close();
`;

async function runsBuilds(world, cwd) {
  world.ownHome(`home-${basename(cwd)}`);
  await world.model();
  const options = { cwd, env: world.env };
  const demo = JSON.parse(await run('node_modules/.bin/nightyard', ['demo', '--json'], options));
  expect(demo).toMatchObject({ state: 'done', verified: true });
  expect(new Repo(demo.repo, world.env).landed(demo)).toHaveLength(4);

  writeFileSync(join(cwd, 'script.ts'), SCRIPT);
  const strictly = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  await run(resolve('node_modules/.bin/tsc'), [...strictly, 'script.ts'], options);
  const repo = world.repo();
  const { end, refused, dashboard } = JSON.parse(await run(process.execPath, ['script.js', repo.path], options));
  expect([end.state, end.verified, repo.changed(end), refused]).toEqual(['done', true, ['src/T1.txt'], true]);

  const link = new URL(dashboard);
  for (const path of ['/assets/dashboard/main.js', '/assets/design/main.js', `/api/builds${link.search}`])
    expect([path, (await fetch(new URL(path, link))).status]).toEqual([path, 200]);
  return cwd;
}

test('installed from npm pack or from a git URL, it runs the demo and a typed script', async ({ world }) => {
  // To install from git, npm installs and builds a clone. The packed one runs meanwhile.
  const [fromGit, fromPack] = await Promise.all([
    install(world.path('from-git'), gitUrl(world)),
    install(world.path('from-pack'), tarball(world)).then((project) => runsBuilds(world, project)),
  ]);

  await runsBuilds(world, fromGit);
  expect(filesOf(fromGit)).toEqual(filesOf(fromPack));
  // With no input it ends at once, having loaded the whole client.
  expect(await run('sh', ['-c', 'node_modules/.bin/nightyard mcp < /dev/null'], { cwd: fromGit, env: world.env })).toBe(
    '',
  );
});
