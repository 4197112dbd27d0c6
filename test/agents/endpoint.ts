import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { lookUpModel } from '../../core/models/prices.js';
import { ScriptedModel, sendEvents } from '../support/model.js';
import { DEFAULT_SCRIPT } from '../support/script.js';

// How each agent's model runs a command, submits, and says something, and how to read the end of its conversation.

const claude = {
  api: 'messages',
  model: 'claude-sonnet-5-5',
  key: (headers) => headers['x-api-key'],
  limit: (body) => body.max_tokens,
  isSideCall: (body) => !body.tools?.length,
  lastResult({ messages }) {
    const blocks = [messages.findLast(({ role }) => role === 'user').content].flat();
    const last = blocks.findLast((block) => !`${block.text}`.startsWith('<system-reminder>'));
    return last.type === 'tool_result' ? { id: last.tool_use_id, text: JSON.stringify(last.content) } : undefined;
  },
  shell: (id, command) => ({ type: 'tool_use', id, name: 'Bash', input: { command } }),
  submit: (id, input) => ({ type: 'tool_use', id, name: 'mcp__nightyard__submit', input }),
  say: (_, text) => ({ type: 'text', text }),
  events(id, model, block, usage) {
    const isCall = block.type === 'tool_use';
    const counted = { input_tokens: usage.input, output_tokens: 1 };
    const delta = isCall
      ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
      : { type: 'text_delta', text: block.text };
    return [
      {
        type: 'message_start',
        message: { id, type: 'message', role: 'assistant', model, content: [], usage: counted },
      },
      {
        type: 'content_block_start',
        index: 0,
        content_block: { ...block, ...(isCall ? { input: {} } : { text: '' }) },
      },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      {
        type: 'message_delta',
        delta: { stop_reason: isCall ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: usage.output },
      },
      { type: 'message_stop' },
    ];
  },
};

/** This model calls Codex's tools from a script. */
const exec = (id, tool, input) => ({
  type: 'custom_tool_call',
  id: `ctc_${id}`,
  call_id: id,
  name: 'exec',
  input: `text(await tools.${tool}(${JSON.stringify(input)}));`,
});

const codex = {
  api: 'responses',
  model: 'gpt-6.2-sol',
  key: (headers) => headers.authorization?.replace('Bearer ', ''),
  limit: (body) => body.max_output_tokens,
  isSideCall: (body) => body.text?.format !== undefined,
  lastResult({ input }) {
    const last = input.findLast(({ role }) => role !== 'developer');
    return last.type === 'custom_tool_call_output'
      ? { id: last.call_id, text: JSON.stringify(last.output) }
      : undefined;
  },
  shell: (id, cmd) => exec(id, 'exec_command', { cmd }),
  submit: (id, input) => exec(id, 'mcp__nightyard__submit', input),
  say: (id, text) => ({ type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text }] }),
  events(id, _, item, { input, output }) {
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { id, status: 'completed', output: [item], usage } },
    ];
  },
};

export const AGENTS = { claude, codex };

/**
 * An endpoint for a real agent and for our own roles. The agent's model is scripted by `next`, which is given the task,
 * the conversation as text, and the result that it ends with. `next` returns `{shell}`, `{submit}` or `{say}`.
 */
export async function startEndpoint(world, agent, { next, script, billsAll = false, delayMs = 0 }) {
  const wire = AGENTS[agent];
  const own = Object.assign(new ScriptedModel(), { script: { ...DEFAULT_SCRIPT, ...script } });
  const key = `real-key-${randomBytes(12).toString('hex')}`;
  const calls = [];
  const busy = new Set();
  const seen = { mostTasksAtOnce: 0 };

  async function answer(request, response) {
    const { headers } = request;
    if (wire.key(headers) !== key) return response.writeHead(401).end();
    if (headers['x-nightyard-role'] !== 'implementer') return own.answer(request, response);
    const body = await json(request);
    const [task, text] = [headers['x-nightyard-task'], JSON.stringify(body)];
    const usage = billsAll
      ? { input: text.length, output: wire.limit(body) }
      : { input: Math.ceil(text.length / 4), output: 100 };
    const call = { build: headers['x-nightyard-build'], task, model: body.model, text, usage };
    const number = calls.push(call);
    busy.add(call);
    seen.mostTasksAtOnce = Math.max(seen.mostTasksAtOnce, new Set([...busy].map((each) => each.task)).size);
    const step = wire.isSideCall(body)
      ? { say: '{"title": "A task"}' }
      : await next({ task, text, result: wire.lastResult(body) });
    await sleep(delayMs);
    const [[kind, value]] = Object.entries(step);
    sendEvents(response, wire.events(`msg_${number}`, body.model, wire[kind](`${kind}_${number}`, value), usage));
    response.end();
    busy.delete(call);
  }

  const server = http.createServer((request, response) => answer(request, response).catch((e) => response.destroy(e)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.cleanups.push(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  Object.assign(world.env, {
    NIGHTYARD_ENDPOINT: url,
    NIGHTYARD_API: wire.api,
    NIGHTYARD_MODEL: wire.model,
    NIGHTYARD_PRICE: '3,15',
    NIGHTYARD_KEY_VARIABLE: 'MODEL_KEY',
    MODEL_KEY: key,
  });

  /** What the endpoint has billed, in dollars. A side call to another model costs that model's published price. */
  async function tally() {
    let sum = own.tally(3, 15);
    for (const { model, usage } of calls) {
      const price = model === wire.model ? { input: 3, output: 15 } : (await lookUpModel(model, url)).price;
      sum += (usage.input * price.input + usage.output * price.output) / 1e6;
    }
    return sum;
  }
  return { key, calls, seen, tally };
}
