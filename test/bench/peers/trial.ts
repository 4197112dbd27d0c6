import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { signalProcess } from '../../../core/system/processes.js';
import { Repo } from '../../support/repo.js';
import { DEFAULT_SCRIPT } from '../../support/script.js';
import type { Agent } from './agents.js';
import type { Endpoint, Request } from './endpoint.js';

const GOAL = 'Add the line "four" to src/app.txt.';
const LIMIT_MS = 10 * 60_000;

export interface Stage {
  endpoint: Endpoint;
  /** Where repositories are made, and the environment of their git. */
  root: string;
  env: Record<string, string>;
  signal: AbortSignal;
}

export interface Work {
  /** How many replies run a shell command. One more ends the work. */
  shellTurns: number;
  /** The file that each task changes. */
  fileOf?(task: string | undefined): string;
  args?: string[];
  /** Delays each of the working agent's replies. It receives the turn's number and the command's process. */
  think?(turn: number, pid: number): Promise<unknown>;
}

export interface Trial {
  startedAt: number;
  endedAt: number;
  /** The first request of any role. */
  first: Request;
  /** The requests of the agent that does the work: a peer, or Nightyard's implementers. */
  turns: Request[];
}

/** Runs an agent's command once, on a fresh repository. It throws unless each shell command ran and the agent succeeded. */
export async function runTrial({ endpoint, root, env, signal }: Stage, agent: Agent, work: Work): Promise<Trial> {
  signal.throwIfAborted();
  const { shellTurns, fileOf = () => 'src/app.txt', args = [GOAL], think } = work;
  const cwd = Repo.create(mkdtempSync(join(root, 'repo-')), env).path;
  const [requests, turns]: [Request[], Request[]] = [[], []];
  const ofTask = ({ task }: Request) => turns.filter((each) => each.task === task);

  endpoint.script = async (request) => {
    requests.push(request);
    if (request.role && request.role !== 'implementer') return DEFAULT_SCRIPT[request.role];
    turns.push(request);
    const [turn, file] = [ofTask(request).length, fileOf(request.task)];
    await think?.(turn, child.pid ?? 0);
    if (turn > shellTurns) return agent.finish([file]);
    // Only a shell that has run this can put "ran-7-ok" in the next request.
    return agent.shell(`${turn === shellTurns ? `echo four >> ${file} && ` : ''}printf 'ran-%s-ok' ${turn}`);
  };

  const [program = '', ...rest] = agent.command;
  const startedAt = performance.now();
  const child = spawn(program, [...rest, ...args], {
    cwd,
    env: { ...agent.env, PWD: cwd },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const output: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => output.push(chunk));
  const endGroup = () => child.pid && signalProcess(-child.pid, 'SIGKILL');
  const timer = setTimeout(endGroup, LIMIT_MS);
  signal.addEventListener('abort', endGroup);
  const [code] = await once(child, 'exit').finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', endGroup);
    endGroup();
  });
  const endedAt = performance.now();

  signal.throwIfAborted();
  const [first] = requests;
  const fail = (what: string) => new Error(`${agent.name} ${what}:\n${Buffer.concat(output).subarray(-2000)}`);
  if (code !== 0 || !first) throw fail(`exited with ${code}, after ${requests.length} requests`);
  for (const request of turns) {
    const all = ofTask(request);
    const done = all.indexOf(request);
    if (all.length !== shellTurns + 1) throw fail(`made ${all.length} requests, and ${shellTurns + 1} were scripted`);
    if (done > 0 && !JSON.stringify(request.body).includes(`ran-${done}-ok`))
      throw fail(`did not run command ${done}, and said ${JSON.stringify(messagesOf(request).at(-1))}`);
  }
  return { startedAt, endedAt, first, turns };
}

export const messagesOf = ({ body }: Request): unknown[] => body.messages ?? body.input ?? [];
