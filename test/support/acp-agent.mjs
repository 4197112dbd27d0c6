// A small agent that speaks the Agent Client Protocol, and does what the scripted model tells it. It imports no package,
// so the sandbox needs to show only this file. Its arguments take abilities away: `no-load`, `no-http`,
// `no-errors` and `no-manners`. SIGUSR2 makes it give up its model call, as a timeout would.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text as readText } from 'node:stream/consumers';

const { env, argv } = process;

/** One end of a JSON-RPC connection with a message on each line. */
function connect(input, output, handlers = {}) {
  const waiting = new Map();
  const send = (message) => output.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  createInterface({ input }).on('line', async (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) return waiting.get(id)(result);
    const answer = await (async () => ({ result: await handlers[method](params) }))().catch(({ message }) => ({
      error: { code: -32603, message },
    }));
    if (id !== undefined) send({ id, ...answer });
  });
  return {
    notify: (method, params) => send({ method, params }),
    request: (method, params) =>
      new Promise((resolve) => send({ id: waiting.set(waiting.size + 1, resolve).size, method, params })),
  };
}

const byName = (pairs) => Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
const eventsOf = (body) => [...body.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));

async function connectMcp(server) {
  const child = server.command && spawn(server.command, server.args, { env: { ...env, ...byName(server.env) } });
  const overHttp = async (method, params) => {
    const response = await fetch(server.url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...byName(server.headers),
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    });
    const body = await response.text();
    return (eventsOf(body)[0] ?? JSON.parse(body)).result;
  };
  const request = child ? connect(child.stdout, child.stdin).request : overHttp;
  await request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'scripted', version: '1' },
  });
  return { request, tools: (await request('tools/list', {})).tools };
}

let session;
let turn;
let patience;
process.on('SIGUSR2', () => patience.abort());
if (argv.includes('no-manners')) console.log('Welcome!\n{"level":"info"}');
const fileOf = (id) => join(env.HOME, `session-${id}.json`);
const update = (sessionUpdate, fields) =>
  client.notify('session/update', { sessionId: session.id, update: { sessionUpdate, ...fields } });
const say = (kind, text) => text && update(`${kind}_message_chunk`, { content: { type: 'text', text } });

function add(message) {
  session.messages.push(message);
  writeFileSync(`${fileOf(session.id)}.new`, JSON.stringify(session.messages));
  renameSync(`${fileOf(session.id)}.new`, fileOf(session.id));
}

const TOOLS = {
  write({ path, content }) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return 'Written.';
  },
  async bash({ command }, toolCallId) {
    const options = ['reject_once', 'allow_once'].map((kind) => ({ kind, name: kind, optionId: kind }));
    const { outcome } = await client.request('session/request_permission', {
      sessionId: session.id,
      toolCall: { toolCallId },
      options,
    });
    if (outcome.optionId !== 'allow_once') return 'Not allowed.';
    const child = spawn('bash', ['-c', `exec 2>&1; ${command}`], {
      signal: turn.signal,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    return (await Promise.all([readText(child.stdout), once(child, 'exit')]))[0];
  },
  crash() {
    console.error('The scripted agent broke.');
    process.exit(3);
  },
};

async function callModel() {
  const tools = [...Object.keys(TOOLS).map((name) => ({ name })), ...session.mcp.tools].map(
    ({ name, inputSchema }) => ({
      type: 'function',
      function: { name, parameters: inputSchema ?? { type: 'object' } },
    }),
  );
  patience = new AbortController();
  const response = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${env.OPENAI_API_KEY}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model: env.NIGHTYARD_MODEL, messages: session.messages, tools, stream: true }),
    signal: AbortSignal.any([turn.signal, patience.signal]),
  });
  const body = await response.text();
  if (!response.ok && argv.includes('no-errors')) return { content: body, calls: [] };
  if (!response.ok) throw new Error(`${response.status} ${body}`);
  const deltas = eventsOf(body).flatMap(({ choices }) => choices[0]?.delta ?? []);
  const calls = [];
  for (const { index, id, function: part } of deltas.flatMap(({ tool_calls }) => tool_calls ?? [])) {
    calls[index] ??= { id, type: 'function', function: { name: part.name, arguments: '' } };
    calls[index].function.arguments += part.arguments;
  }
  return { content: deltas.map(({ content }) => content ?? '').join(''), calls };
}

async function runCall({ id: toolCallId, function: { name, arguments: given } }) {
  const rawInput = JSON.parse(given);
  update('tool_call', { toolCallId, title: name, status: 'in_progress', rawInput });
  const text = TOOLS[name]
    ? await TOOLS[name](rawInput, toolCallId)
    : (await session.mcp.request('tools/call', { name, arguments: rawInput })).content[0].text;
  add({ role: 'tool', tool_call_id: toolCallId, content: text });
  update('tool_call_update', {
    toolCallId,
    status: 'completed',
    content: [{ type: 'content', content: { type: 'text', text } }],
  });
}

/** Never finishes the body. The answer 100 shows that the server has the request. */
function sendHalfRequest() {
  const headers = { authorization: `Bearer ${env.OPENAI_API_KEY}`, 'content-length': 100, expect: '100-continue' };
  const request = httpRequest(`${env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', headers });
  request.on('continue', () => request.write('{', () => say('agent', 'Half is sent.')));
  return once(request, 'response');
}

async function work() {
  for (;;) {
    const { content, calls } = await callModel();
    // The model can make the agent hang, as a deadlock would.
    if (content === 'Hang.') await new Promise(() => {});
    if (content === 'Chatter.') await new Promise(() => setInterval(() => say('agent', 'Still here. '), 100));
    if (content === 'Send half a request.') await sendHalfRequest();
    if (content === 'Answer null.') return null;
    add({ role: 'assistant', content, ...(calls.length > 0 && { tool_calls: calls }) });
    for (const part of [content.slice(0, content.length / 2), content.slice(content.length / 2)]) say('agent', part);
    if (calls.length === 0) return { stopReason: 'end_turn' };
    for (const call of calls) await runCall(call);
  }
}

const client = connect(process.stdin, process.stdout, {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: !argv.includes('no-load'), mcpCapabilities: { http: !argv.includes('no-http') } },
  }),
  async 'session/new'({ cwd, mcpServers }) {
    process.chdir(cwd);
    session = { id: randomUUID(), messages: [], mcp: await connectMcp(mcpServers[0]) };
    return { sessionId: session.id };
  },
  async 'session/load'({ sessionId: id, cwd, mcpServers }) {
    process.chdir(cwd);
    session = { id, messages: JSON.parse(readFileSync(fileOf(id), 'utf8')), mcp: await connectMcp(mcpServers[0]) };
    for (const { role, content, tool_calls = [] } of session.messages) {
      if (role !== 'tool') say(role === 'user' ? 'user' : 'agent', content);
      for (const call of tool_calls)
        update('tool_call', { toolCallId: call.id, title: call.function.name, status: 'completed' });
    }
    return {};
  },
  'session/prompt'({ prompt }) {
    turn = new AbortController();
    add({ role: 'user', content: prompt.map(({ text }) => text).join('\n') });
    return work().catch((error) => (turn.signal.aborted ? { stopReason: 'cancelled' } : Promise.reject(error)));
  },
  'session/cancel': () => turn?.abort(),
});
process.stdin.on('end', () => process.exit(0));
