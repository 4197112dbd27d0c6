import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { DEFAULT_SCRIPT } from './script.js';
import { WIRES } from './wires.js';

export function sendEvents(response, events) {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of events)
    response.write(
      `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
    );
}

/**
 * A model endpoint on loopback. The script holds a reply, or a function of the request, for each role (or
 * "role task"). A reply is a call, a list of calls, `{text, calls, cutOff, usage}`, `refuse(...)`, or `{raw(response)}`.
 */
export class ScriptedModel {
  requests = [];
  /** The endpoint's own count of what it has billed. */
  billed = [];

  static async start(script = {}, port = 0) {
    const model = new ScriptedModel();
    model.script = { ...DEFAULT_SCRIPT, ...script };
    model.server = http.createServer((request, response) =>
      model.answer(request, response).catch((error) => response.destroy(error)),
    );
    await once(model.server.listen(port, '127.0.0.1'), 'listening');
    model.url = `http://127.0.0.1:${model.server.address().port}/v1`;
    return model;
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
  }

  of(role, task) {
    return this.requests.filter((request) => request.role === role && (!task || request.task === task));
  }

  /** In dollars, at a price per million tokens. */
  tally(input, output) {
    return this.billed.reduce((sum, usage) => sum + usage.input * input + usage.output * output, 0) / 1e6;
  }

  async answer(incoming, response) {
    const wire = WIRES[incoming.url];
    if (!wire) return response.writeHead(404).end();
    const { headers } = incoming;
    const body = await json(incoming);
    const [role, task, call] = ['role', 'task', 'call'].map((name) => headers[`x-nightyard-${name}`]);
    const messages = wire.texts(body);
    const news = messages.slice(messages.findLastIndex((message) => message.role === 'assistant') + 1);
    const request = {
      ...{
        role,
        task,
        call,
        headers,
        body,
        messages,
        path: incoming.url,
        tools: wire.tools(body),
        limit: wire.limit(body),
      },
      n: this.of(role, task).length + 1,
      turn: Number(call.split('/').at(-1)),
      text: messages.map(({ text }) => text).join('\n'),
      /** What has been added since the model last spoke. */
      news: news.map(({ text }) => text).join('\n'),
      results: news.filter((message) => message.role === 'tool').map(({ text }) => text),
    };
    const id = `call${this.requests.push(request)}`;

    const scripted = this.script[`${role} ${task}`] ?? this.script[role];
    const given = await (typeof scripted === 'function' ? scripted(request) : scripted);
    const reply = Array.isArray(given) ? { calls: given } : given.name ? { calls: [given] } : { calls: [], ...given };
    if (reply.status) {
      return response
        .writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers })
        .end(JSON.stringify({ error: reply.error }));
    }
    const counted = { input: Math.ceil(JSON.stringify(body).length / 4), output: Math.min(request.limit, 100) };
    const usage = reply.usage === undefined ? counted : reply.usage;
    this.billed.push(usage ?? counted);
    if (reply.raw) return reply.raw(response, request);
    sendEvents(response, wire.events({ ...reply, usage, id }));
    response.end();
  }
}
