import { mkdirSync, mkdtempSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { Nightyard } from 'nightyard';
import { messageOf } from '../../../core/system/errors.js';
import { removeTree } from '../../../core/system/files.js';
import { cleanEnvironment, scratchRoot } from '../../support/environment.js';
import { type Agent, nightyard, PEERS, peer } from './agents.js';
import { Endpoint } from './endpoint.js';
import { figuresOf, textOf } from './figures.js';
import { installPeers, VERSIONS } from './install.js';
import { type Bench, ROWS, type Row } from './rows.js';
import { runTrial } from './trial.js';

// `npm run bench`: Nightyard beside the single-agent tools, on one scripted endpoint.

/** Reads a list with commas, and keeps to the order of `known`. */
const someOf = (known: readonly string[]) => (text: string) => {
  const given = text === 'none' ? [] : text.split(',').map((name) => name.trim());
  if (given.some((name) => !known.includes(name))) throw new InvalidArgumentError(`Choose from ${known.join(',')}.`);
  return known.filter((name) => given.includes(name));
};

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.');
  return Number(text);
}

const options = new Command('npm run bench --')
  .option('--rows <names>', 'what to measure, with commas', someOf(Object.keys(ROWS)), Object.keys(ROWS))
  .option('--peers <names>', 'what to measure beside Nightyard, with commas, or none', someOf(PEERS), [...PEERS])
  .option('--rounds <n>', 'how often to run each', positive, 5)
  .option('--json', 'print one JSON document, with every sample')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ rows: (keyof typeof ROWS)[]; peers: (typeof PEERS)[number][]; rounds: number; json?: true }>();

/** The agents take turns within each round, so that a change in the machine's load falls on all alike. */
async function measure(bench: Bench, agents: Agent[], name: keyof typeof ROWS) {
  const row: Row = ROWS[name];
  const samples: Record<string, number[]> = {};
  const loads: number[] = [];
  for (let round = 1; round <= options.rounds; round++) {
    console.error(`${name}: round ${round} of ${options.rounds} …`);
    for (const agent of agents.filter((each) => each.name === 'nightyard' || !row.oursOnly)) {
      for (const [line, values] of Object.entries(await row.measure(bench, agent)))
        samples[line] = [...(samples[line] ?? []), ...values];
      loads.push(loadavg()[0] ?? 0);
    }
  }
  return figuresOf(row, samples, loads);
}

async function compare(bench: Bench, agents: Agent[]): Promise<void> {
  await bench.yard.up();
  await bench.yard.close();
  console.error('Running each once, unmeasured, so that all have made their caches …');
  for (const agent of agents) await runTrial(bench, agent, { shellTurns: 1 });

  const machine = { processor: cpus()[0]?.model, cores: availableParallelism(), node: process.version };
  if (!options.json) console.log(`${machine.cores} cores of ${machine.processor}; Nightyard on Node ${machine.node}`);
  const rows: Record<string, ReturnType<typeof figuresOf>> = {};
  for (const name of options.rows) {
    rows[name] = await measure(bench, agents, name);
    if (!options.json) console.log(`\n${textOf(rows[name])}`);
  }
  const refused = [...bench.endpoint.refused];
  if (refused.length > 0) console.error(`The endpoint refused what was no model request: ${refused.join(', ')}`);
  if (options.json) console.log(JSON.stringify({ machine, versions: VERSIONS, rounds: options.rounds, rows, refused }));
}

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort(new Error('Stopped.')));
const root = scratchRoot();
const env = cleanEnvironment(root);
const cache = join(env.NIGHTYARD_CACHE, 'bench');
mkdirSync(cache, { recursive: true });
// Codex will not keep its helper programs in the system's temporary folder.
const homes = mkdtempSync(join(cache, 'homes-'));
const yard = new Nightyard({ env, onProgress: console.error });
const endpoint = await Endpoint.start();
try {
  if (process.platform !== 'linux' && options.rows.includes('memory'))
    throw new Error('Memory is read from /proc, which needs Linux. Name the other rows with --rows.');
  const wanted = options.rows.some((name) => !(ROWS[name] as Row).oursOnly) ? options.peers : [];
  const [path, { origin }] = [wanted.length > 0 ? installPeers(cache) : '', endpoint];
  const peers = wanted.map((name) => peer(name, { home: join(homes, name), path, origin }));
  await compare({ endpoint, root, env, yard, signal: stop.signal }, [nightyard(env, origin), ...peers]);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
} finally {
  await yard.down();
  endpoint.close();
  await Promise.all([removeTree(root), removeTree(homes)]);
}
