import { appendFileSync, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { removeTree } from '../../../core/system/files.js';
import { scratchRoot, userEnvironment } from '../../support/environment.js';
import { listCases } from './cases.js';
import { runPlainly } from './plain.js';
import { chooseCommits, folderOf, REPOSITORIES } from './repositories.js';
import { lineOf, type Row, summarise, tableOf } from './table.js';
import { timeCommit } from './timing.js';
import { verify } from './verify.js';

// `npm run bench:proof -- FOLDER`: runs `nightyard verify` on real commits, on sabotaged ones, and with each test runner.

const program = new Command('npm run bench:proof --')
  .argument('<folder>', 'a folder with a clone of each repository in repositories.ts, which are not changed')
  .option('--only <pattern>', 'run the cases whose group, subject and name match this regular expression', '')
  .option(
    '--plain',
    "run the plain script again, in place of its recorded results. It runs others' code with no sandbox",
  )
  .option('--time', 'time a second verify of each real commit against four runs of its tests, which have no sandbox')
  .option('--search <duration>', 'the time for the searches for what the tests miss', '0')
  .option('--home <folder>', 'use this Nightyard home, and keep its caches (default: a new one)')
  .option('--keep <file>', 'add each whole proof to this file, as a line of JSON')
  .option('--choose', 'only print the commits that the rule chooses')
  .parse();
const options = program.opts<{
  only: string;
  plain?: true;
  time?: true;
  search: string;
  home?: string;
  keep?: string;
  choose?: true;
}>();
const folder = resolve(program.args[0] ?? '.');

const missing = REPOSITORIES.filter((each) => !existsSync(join(folder, folderOf(each), '.git')));
if (missing.length > 0)
  program.error(`Clone these from GitHub into ${folder}: ${missing.map(({ name }) => name).join(' ')}`, {
    exitCode: 2,
  });

if (options.choose) {
  for (const each of REPOSITORIES) console.log(each.name, ...chooseCommits(join(folder, folderOf(each)), each));
  process.exit();
}

const root = scratchRoot();
const env = {
  ...userEnvironment(root),
  ...(options.home && { NIGHTYARD_HOME: resolve(options.home) }),
  NIGHTYARD_PROOF_TIMEOUT: options.search,
  // No model is needed, so a call to one would fail.
  OPENAI_BASE_URL: 'http://127.0.0.1:9/v1',
};
const rows: Row[] = [];
try {
  for (const { make, real, ...each } of listCases(folder, root, env)) {
    if (!new RegExp(options.only).test(`${each.group} ${each.subject} ${each.name}`)) continue;
    const { repo, args } = make();
    const withoutChange = real && options.plain ? runPlainly(root, real) : real?.withoutChange;
    const row: Row = { ...each, withoutChange, ...verify(repo, env, args) };
    if (real && options.time) row.timing = timeCommit(root, real, () => verify(repo, env, args));
    console.error(lineOf(row));
    if (options.keep) appendFileSync(options.keep, `${JSON.stringify(row)}\n`);
    rows.push(row);
  }
} finally {
  await removeTree(root);
}
if (rows.length === 0) program.error(`No case matches --only ${options.only}.`, { exitCode: 2 });
const { text, isMet } = summarise(rows);
console.log(`${tableOf(rows)}\n\n${text}`);
process.exitCode = isMet ? 0 : 1;
