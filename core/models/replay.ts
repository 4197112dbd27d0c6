import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { BlockedError } from '../system/errors.js';
import { type Adapter, sanitizeToolCall } from './conversation.js';

/** For each run, the tool calls of each of its turns. */
type Recording = Record<string, { name: string; arguments: unknown }[][]>;

/** Long enough for a person to see the demo move. */
const PACE_MS = 350;

const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);

/** Answers from a file of recorded replies, whose URL is the endpoint. It lets the demo run with no key. */
export const replay: Adapter = {
  encode: (conversation) => conversation,
  body: ({ conversation }) => conversation,
  async send({ model, conversation, headers, signal }) {
    const recording: Recording = parse(readFileSync(new URL(model.endpoint), 'utf8'));
    const [, run = '', turn = ''] = /^[^/]+\/(.+)\/(\d+)$/.exec(headers['X-Nightyard-Call'] ?? '') ?? [];
    const recorded = recording[run]?.[Number(turn) - 1];
    if (!recorded)
      throw new BlockedError(
        `The recording has no reply for turn ${turn} of ${run}. See \`nightyard log\` for what led there.`,
      );
    await sleep(PACE_MS, undefined, { signal });
    const calls = recorded.map((call) => sanitizeToolCall('', call.name, JSON.stringify(call.arguments)));
    return {
      text: '',
      calls,
      cutOff: false,
      usage: { input: tokensIn(conversation), cached: 0, cacheWrite: 0, output: tokensIn(recorded) },
    };
  },
};
