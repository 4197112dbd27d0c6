import type { ToolAnnotations } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { withTimeout } from '../../core/system/timeout.js';
import type { QueueEntry } from '../../workflows/schemas/queue.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { answerCard } from '../control.js';
import type { Nightyard } from '../nightyard.js';
import { LISTED_GOAL_LENGTH } from '../status.js';
import { brief } from './brief.js';
import { permittedCap, permittedDelivery, userSettings } from './limits.js';

interface Call {
  yard: Nightyard;
  onProgress(line: string): void;
  signal: AbortSignal;
}

interface Tool<Input> {
  description: string;
  inputSchema: z.ZodType<Input>;
  annotations: ToolAnnotations;
  run(input: Input, call: Call): Promise<string | object>;
}

const tool = <Input>(definition: Tool<Input>): Tool<unknown> => definition;

/** Clients commonly give up on a call after a minute. */
const MAX_WAIT_SECONDS = 50;
const MAX_LISTED = 20;
const MAX_IN_MORNING = 10;

const READS = { readOnlyHint: true, openWorldHint: false };
const build = z.string().describe("The build's id.");
const usd = z.number().positive();

const newBuild = z.strictObject({
  goal: z.string().describe('What to build, and how to tell that it is done. The agents know nothing of your chat.'),
  repo: z.string().min(1).describe('An absolute path, or a git URL. An empty or missing folder starts a new project.'),
  base: z.string().optional().describe('The ref to begin at; by default HEAD.'),
  id: z.string().optional().describe('An id for the build. With it, a repeated call starts no second build.'),
  budgetUsd: usd.optional().describe("The cap, in dollars. The user's setting is the default, and the most."),
  pipeline: z.enum(['auto', 'quick', 'full']).optional().describe('full adds research and design; quick never does.'),
  agent: z
    .string()
    .optional()
    .describe(
      "The implementer: claude, codex, or an agent in the user's settings. Give it only if the user asks for one.",
    ),
});

async function withinLimits({ budgetUsd, ...options }: z.output<typeof newBuild>, { installation }: Nightyard) {
  const settings = await userSettings(installation);
  return { ...options, budget: permittedCap(settings, budgetUsd), deliver: permittedDelivery(settings) };
}

const item = z.string().describe("The item's id.");
const briefEntry = (entry: QueueEntry) => ({ ...entry, goal: truncate(entry.goal, 200) });

async function listQueue(yard: Nightyard, offset = 0): Promise<object> {
  const entries = await yard.queue().list();
  return { items: entries.slice(offset, offset + MAX_LISTED).map(briefEntry), total: entries.length };
}

function waitForBuild({ yard, signal }: Call, id: string, seconds: number): Promise<void> {
  return withTimeout(seconds * 1000, signal, async (stop) => {
    for await (const { status } of yard.watch(id, stop)) if (status.state !== 'running') return;
  });
}

/**
 * The tools accept no other input. A profile, a model, an allowance or an earlier build to continue from would let an
 * assistant get round the user's cap, sandbox or endpoint.
 */
export const TOOLS = {
  start_build: tool({
    description: 'Start a build from the committed state of a repository. Returns its status at once.',
    inputSchema: newBuild,
    annotations: { destructiveHint: false },
    async run(options, { yard }) {
      return brief(await yard.status((await yard.start(await withinLimits(options, yard))).id));
    },
  }),

  queue_build: tool({
    description: "Check a build now, and queue it to start in its turn. The item's id becomes the build's id.",
    inputSchema: newBuild,
    annotations: { destructiveHint: false },
    run: async (options, { yard }) => briefEntry(await yard.queue().add(await withinLimits(options, yard))),
  }),

  list_queue: tool({
    description: `List the queue's items in order, ${MAX_LISTED} at a time, with why any of them waits.`,
    inputSchema: z.strictObject({ offset: z.int().min(0).optional().describe('How many items to skip.') }),
    annotations: READS,
    run: ({ offset }, { yard }) => listQueue(yard, offset),
  }),

  move_queue_item: tool({
    description: 'Put an item at a place among those that have not started. Returns the start of the queue.',
    inputSchema: z.strictObject({ item, place: z.int().min(1).describe('1 is next.') }),
    annotations: { destructiveHint: false, idempotentHint: true },
    async run({ item: id, place }, { yard }) {
      await yard.queue().move(id, place);
      return listQueue(yard);
    },
  }),

  remove_queue_item: tool({
    description: 'Take out an item that has not started. Returns the start of the queue.',
    inputSchema: z.strictObject({ item }),
    annotations: { destructiveHint: true },
    async run({ item: id }, { yard }) {
      await yard.queue().remove(id);
      return listQueue(yard);
    },
  }),

  morning: tool({
    description: `Read what needs the user, what is ready, what failed or is held, and what is queued: ${MAX_IN_MORNING} of each, and their totals.`,
    inputSchema: z.strictObject({
      since: z.string().optional().describe('How far to look back for ended builds, such as 3d; by default 24h.'),
    }),
    annotations: READS,
    run: ({ since }, { yard }) => yard.morning({ since, limit: MAX_IN_MORNING }),
  }),

  list_builds: tool({
    description: `List the latest ${MAX_LISTED} builds, newest first.`,
    inputSchema: z.strictObject({}),
    annotations: READS,
    async run(_, { yard }) {
      const statuses = (await yard.list({ goalLength: LISTED_GOAL_LENGTH })).slice(0, MAX_LISTED);
      return { builds: statuses.map(({ id, goal, repo, state }) => ({ id, goal: truncate(goal, 200), repo, state })) };
    },
  }),

  build_status: tool({
    description:
      "Read a build's state, phase, branch, spend, tasks, open cards and, from verification on, the start of its proof.",
    inputSchema: z.strictObject({
      build,
      waitSeconds: z
        .number()
        .min(0)
        .max(MAX_WAIT_SECONDS)
        .optional()
        .describe('First wait up to this long for the build to end or to need an answer.'),
    }),
    annotations: READS,
    async run({ build: id, waitSeconds }, call) {
      if (waitSeconds) await waitForBuild(call, id, waitSeconds);
      return brief(await call.yard.status(id));
    },
  }),

  build_report: tool({
    description:
      "Read a build's report in Markdown: what was built, the whole proof, the checks, the reviews and the gaps.",
    inputSchema: z.strictObject({ build }),
    annotations: READS,
    run: ({ build: id }, { yard }) => yard.report(id),
  }),

  list_cards: tool({
    description: 'List the open cards of all builds. A card is a question with options.',
    inputSchema: z.strictObject({}),
    annotations: READS,
    run: async (_, { yard }) => ({ cards: await yard.cards() }),
  }),

  answer_card: tool({
    description: "Answer a card for the user. Returns the build's status.",
    inputSchema: z.strictObject({
      build,
      card: z.string().describe("The card's id, such as c1."),
      option: z.string().describe("The id of one of the card's options."),
      note: z.string().optional().describe('Words for an option that has `note`.'),
      budgetUsd: usd.optional().describe("The new cap, for raise. The user's setting is the most."),
    }),
    annotations: { destructiveHint: true },
    async run({ build: id, card, option, note, budgetUsd }, { yard }) {
      const budget = budgetUsd && permittedCap(await userSettings(yard.installation), budgetUsd);
      // The build may come from a shell with another endpoint or sandbox than this server's, and keeps its own.
      const notices: string[] = [];
      const answerer = { onProgress: (line: string) => notices.push(line), fromShell: false };
      await answerCard(await yard.session(), id, card, option, { note, budget }, answerer);
      return { ...brief(await yard.status(id)), ...(notices.length > 0 && { notices }) };
    },
  }),

  verify_change: tool({
    description:
      "Measure whether a repository's tests prove a change, whoever wrote it. It runs them several times in a sandbox, costs nothing, and changes nothing. The level is broken, weakened, unproven, passing or proven.",
    inputSchema: z.strictObject({
      repo: z.string().min(1).describe('An absolute path, or a git URL.'),
      ref: z.string().optional().describe('A branch or commit; by default the checkout, with its uncommitted changes.'),
      base: z.string().optional().describe('What to compare with; by default the merge base with the default branch.'),
    }),
    annotations: { readOnlyHint: true },
    run: (options, { yard, signal }) => yard.verify({ ...options, signal }),
  }),

  cancel_build: tool({
    description: 'End a build, and keep its branch. Returns its status.',
    inputSchema: z.strictObject({ build }),
    annotations: { destructiveHint: true },
    async run({ build: id }, { yard }) {
      await yard.cancel(id);
      return brief(await yard.status(id));
    },
  }),
};
