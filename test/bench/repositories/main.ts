import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { Nightyard } from 'nightyard';
import { z } from 'zod';
import { removeTree } from '../../../core/system/files.js';
import { scratchRoot, userEnvironment } from '../../support/environment.js';
import { summarise, tableOf } from './table.js';
import { type Row, tryRepository } from './try.js';

// `npm run trial -- FOLDER`: builds every repository in a folder with no flags, on a scripted model.

const program = new Command('npm run trial --')
  .argument('<folder>', 'a folder of git repositories, which are not changed')
  .argument('[names...]', 'the repositories to try (default: all)')
  .option('--at-once <n>', 'how many repositories to try at a time', Number, 1)
  .option('--keep <folder>', "keep each build's records in this folder")
  .option('--json', 'print one JSON document')
  .parse();
const options = program.opts<{ atOnce: number; keep?: string; json?: true }>();
const [given = '.', ...chosen] = program.args;
const folder = resolve(given);

const notes = z.record(z.string(), z.object({ file: z.string().optional(), byHand: z.number().nullish() }));
const notesFile = join(folder, 'trial.json');
const known = notes.parse(existsSync(notesFile) ? JSON.parse(readFileSync(notesFile, 'utf8')) : {});
const isRepository = (name: string) => existsSync(join(folder, name, '.git'));
const names = chosen.length > 0 ? chosen : readdirSync(folder).filter(isRepository);
if (names.length === 0 || !names.every(isRepository))
  program.error(`${folder} must hold a clone of each repository.`, { exitCode: 2 });

const root = scratchRoot();
const env = userEnvironment(root);
const yard = new Nightyard({ env });
const cleanUp = () => yard.down().then(() => removeTree(root));
process.once('SIGINT', () => cleanUp().finally(() => process.exit(130)));
const rows: Row[] = [];
try {
  await yard.up();
  const waiting = [...names];
  const work = async () => {
    for (let name = waiting.shift(); name; name = waiting.shift()) {
      const trial = { root, env, keep: options.keep ?? join(root, 'records') };
      const row = await tryRepository(trial, { name, path: join(folder, name), ...known[name] });
      console.error(tableOf([row]).split('\n').at(-1));
      rows.push(row);
    }
  };
  await Promise.all(Array.from({ length: options.atOnce }, work));
} finally {
  await cleanUp();
}
rows.sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name));
console.log(options.json ? JSON.stringify(rows, null, 2) : `${tableOf(rows)}\n\n${summarise(rows)}`);
