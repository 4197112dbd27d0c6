import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Nightyard } from 'nightyard';
import { task } from '../../support/script.js';
import type { Agent, PeerName } from './agents.js';
import type { Request } from './endpoint.js';
import { pssOf } from './memory.js';
import { meterOverhead } from './meter.js';
import { messagesOf, runTrial, type Stage } from './trial.js';

export interface Bench extends Stage {
  yard: Nightyard;
}

/** What one round gave, by the name of its line in the table. */
type Samples = Record<string, number[]>;

export interface Row {
  title: string;
  unit: string;
  /** The ratio is the median of `of` over that of `to`, or over a fixed figure. */
  target: { of: string; to: string | number } & ({ atMost: number } | { atLeast: number });
  /** Peers have no such figure. */
  oursOnly?: true;
  measure(bench: Bench, agent: Agent): Promise<Samples>;
}

const ours = (to: PeerName | number, atMost: number) => ({ of: 'nightyard', to, atMost });
const pairs = <T>(list: T[]) => list.slice(1).map((later, index) => [list[index] as T, later] as const);

/** A provider's cache serves a request only as far as it repeats the one before. */
function appends(earlier: Request, later: Request): boolean {
  const head = ({ body }: Request) => [body.instructions, body.tools];
  const kept = messagesOf(later).slice(0, messagesOf(earlier).length);
  return isDeepStrictEqual([head(later), kept], [head(earlier), messagesOf(earlier)]);
}

const IDLE_MS = 15_000;
const TASKS = ['A', 'B', 'C', 'D'];

export const ROWS = {
  turn: {
    title: 'Reply to next request, over 40 shell turns',
    unit: 'ms',
    target: ours('codex', 0.7),
    async measure(bench, agent) {
      const { turns } = await runTrial(bench, agent, { shellTurns: 40 });
      return { [agent.name]: pairs(turns).map(([earlier, later]) => later.arrivedAt - earlier.repliedAt) };
    },
  },

  start: {
    title: 'Command to first request, stack running',
    unit: 'ms',
    target: ours('pi', 2),
    async measure(bench, agent) {
      const { startedAt, first } = await runTrial(bench, agent, { shellTurns: 1 });
      return { [agent.name]: [first.arrivedAt - startedAt] };
    },
  },

  request: {
    title: "The implementer's first request, on a one-line task; later ones must only append",
    unit: 'bytes',
    target: ours('pi', 1),
    async measure(bench, agent) {
      const { turns } = await runTrial(bench, agent, { shellTurns: 3 });
      const onlyAppends = pairs(turns).every(([earlier, later]) => appends(earlier, later));
      // Under another name it is no figure for the target, which is then not met.
      return {
        [onlyAppends ? agent.name : `${agent.name}, which rewrites`]: turns.slice(0, 1).map(({ bytes }) => bytes),
      };
    },
  },

  parallel: {
    title: 'Four independent tasks of ten 1 s turns, from the command to its end',
    unit: 'ms',
    target: { of: '--parallel 1', to: '--parallel 4', atLeast: 3 },
    oursOnly: true,
    async measure(bench, agent) {
      const plan = join(bench.root, 'plan.json');
      writeFileSync(plan, JSON.stringify({ goal: 'Add four files', tasks: TASKS.map((id) => task(id)) }));
      const samples: Samples = {};
      for (const parallel of ['4', '1']) {
        const { startedAt, endedAt } = await runTrial(bench, agent, {
          shellTurns: 9,
          fileOf: (id) => `src/${id}.txt`,
          args: ['--plan', plan, '--parallel', parallel],
          think: () => sleep(1000),
        });
        samples[`--parallel ${parallel}`] = [endedAt - startedAt];
      }
      return samples;
    },
  },

  meter: {
    title: "What the meter adds to an outside agent's request of 80 kB, to the end of its streamed reply",
    unit: 'ms',
    target: ours(20, 1),
    oursOnly: true,
    measure: async (bench) => ({ nightyard: await meterOverhead(bench) }),
  },

  // It restarts the stack, which would leave a cold worker to any row after it.
  memory: {
    title: 'Idle memory of all processes (PSS): a peer waiting for its model, and a fresh stack after one build',
    unit: 'MiB',
    target: ours(600, 1),
    async measure(bench, agent) {
      const idle = (pids: number[]) => sleep(IDLE_MS, undefined, { signal: bench.signal }).then(() => pssOf(pids));
      if (agent.name === 'nightyard') {
        await bench.yard.down();
        const { pids } = await bench.yard.up();
        await bench.yard.close();
        await runTrial(bench, agent, { shellTurns: 1 });
        return { nightyard: [await idle(Object.values(pids).filter((pid) => pid !== null))] };
      }
      const sizes: number[] = [];
      await runTrial(bench, agent, {
        shellTurns: 1,
        think: async (turn, pid) => turn === 2 && sizes.push(await idle([pid])),
      });
      return { [agent.name]: sizes };
    },
  },
} satisfies Record<string, Row>;
