import { z } from 'zod';
import { words } from './evidence.js';

// The input/output contract of one surface of an interface.

/** For each shape of data, how it is entered and how it is shown. A shape that is only shown has the control `none`. */
export const SHAPES = {
  'short-text': { controls: ['input'], renderer: 'text' },
  'long-text': { controls: ['textarea'], renderer: 'text' },
  markdown: { controls: ['editor'], renderer: 'sanitised-preview' },
  'rich-text': { controls: ['editor'], renderer: 'sanitised-preview' },
  json: { controls: ['tree'], renderer: 'tree' },
  number: { controls: ['picker'], renderer: 'localised' },
  date: { controls: ['picker'], renderer: 'localised' },
  boolean: { controls: ['labelled-toggle'], renderer: 'text' },
  choice: { controls: ['select', 'searchable-select'], renderer: 'text' },
  file: { controls: ['upload-with-progress'], renderer: 'link-or-preview' },
  audio: { controls: ['upload-with-progress', 'recorder'], renderer: 'player-with-transcript' },
  list: { controls: [], renderer: 'list' },
  table: { controls: [], renderer: 'table-with-sorting-filters-paging' },
  chart: { controls: [], renderer: 'chart-with-table' },
  map: { controls: ['picker'], renderer: 'map-with-text' },
  stream: { controls: [], renderer: 'stream-with-abort-retry' },
} satisfies Record<string, { controls: string[]; renderer: string }>;

export const STATES = [
  'empty',
  'filled',
  'focused',
  'hover',
  'active',
  'disabled',
  'loading',
  'success',
  'error',
  'no-results',
  'streaming',
] as const;

export const route = words.max(500).regex(/^\/(?![/\\])/, 'must be a path that starts with one "/"');

/** One thing that a browser does. `fail` and `stall` are for requests whose URL holds the target. */
export const browserStep = z.object({
  do: z.enum(['click', 'fill', 'press', 'hover', 'focus', 'fail', 'stall']),
  target: words.max(300).describe('A label, visible text, or css=SELECTOR. For fail and stall: part of a request URL'),
  value: z.string().max(2000).optional().describe('What to fill in, or the key to press'),
});
export type BrowserStep = z.output<typeof browserStep>;

const state = z.object({
  state: z.enum(STATES),
  shows: words,
  steps: z.array(browserStep).max(12).optional().describe('How a browser gets there from a fresh load of the route'),
  expect: words.optional().describe('Exact text that is then visible'),
});

const datum = z.object({
  name: words,
  shape: z.enum(Object.keys(SHAPES) as [keyof typeof SHAPES]),
  options: z.number().optional().describe('For a choice: how many'),
  structure: words,
  format: words,
  persistence: words,
  control: words,
  renderer: words,
});

export const surface = z.object({
  surface: words,
  file: words,
  route: route.optional().describe('A real path at which a browser sees it, with no placeholder'),
  inputs: z.array(words),
  outputs: z.array(words).min(1),
  data: z.array(datum).max(30),
  operations: z
    .array(words)
    .min(1)
    .describe('What a person can do, in the verbs of the domain, such as "borrow a tool"'),
  states: z.array(state).max(STATES.length),
  absentStates: z.array(z.enum(STATES)).default([]).describe('Every state that it cannot be in'),
  modality: z.object({ primary: words, fallback: words }),
  validation: z.object({ client: words, server: words, storage: words, sanitising: words, permissions: words }),
  trace: z.object({ schema: words, endpoint: words, component: words, test: words }),
});
export type Surface = z.output<typeof surface>;
