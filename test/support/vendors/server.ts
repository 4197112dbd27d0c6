import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { sendEvents } from '../model.js';
import { DEFAULT_SCRIPT } from '../script.js';
import { digest } from './rules.js';

export const KEY = 'sk-the-vendors-key';

/** A scripted reply that is the vendor's own way of saying that it is overloaded. */
export const OVERLOADED = { overloaded: true };

const LEAST_CACHED_TOKENS = 1024;
const REASONING_TOKENS = 20;
const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);

/**
 * One vendor's endpoint on loopback. A request that passes the vendor's rules gets the script's reply for its role: a
 * call, a list of calls, `{text, calls}` or `OVERLOADED`.
 */
export class VendorServer {
  /** The requests that reached the script. */
  requests = [];
  /** The name of the rule that refused each other request. */
  refusals = [];
  /** The replies that were given, each with its `usage` and its price in `usd`. */
  billed = [];
  /** The models that it has stopped serving. */
  retired = new Set();
  prefixes = new Set();

  static async start(vendor, script = {}) {
    const server = new VendorServer();
    Object.assign(server, { vendor, script: { ...DEFAULT_SCRIPT, ...script } });
    server.http = http.createServer((request, response) =>
      server.answer(request, response).catch((error) => {
        server.refusals.push(`a fault of this server: ${error.stack}`);
        response.destroy();
      }),
    );
    await once(server.http.listen(0, '127.0.0.1'), 'listening');
    server.url = `http://127.0.0.1:${server.http.address().port}${vendor.base}`;
    return server;
  }

  close() {
    this.http.closeAllConnections();
    this.http.close();
  }

  of(role) {
    return this.requests.filter((request) => request.role === role);
  }

  get usd() {
    return this.billed.reduce((sum, { usd }) => sum + usd, 0);
  }

  async answer(incoming, response) {
    const { vendor } = this;
    const { headers } = incoming;
    const body = await json(incoming);
    const refuse = (given, name) => {
      const { status = 400, headers: more, ...error } = typeof given === 'string' ? { message: given } : given;
      if (name) this.refusals.push(name);
      response.writeHead(status, { 'content-type': 'application/json', ...more });
      response.end(JSON.stringify(vendor.error({ status, ...error })));
    };
    const route = vendor.routes.find(({ api }) => incoming.url === vendor.base + api.path);
    if (!route) return refuse({ status: 404, message: 'Not found' }, 'an unknown path');
    const key = headers.authorization?.replace(/^Bearer /, '') ?? headers[vendor.keyHeader];
    if (vendor.wrongKey && key !== KEY) return refuse(vendor.wrongKey, 'a wrong key');
    if (!vendor.models[body.model] || this.retired.has(body.model))
      return refuse(vendor.unknownModel(body.model), 'an unknown model');
    for (const rule of route.rules) {
      const complaint = rule.refuses(body);
      if (complaint) return refuse(complaint, rule.name);
    }

    const [role, task] = [headers['x-nightyard-role'], headers['x-nightyard-task']];
    const turns = route.api.turns(body);
    const request = { role, task, body, turns, n: this.of(role).length + 1 };
    this.requests.push(request);
    const scripted = this.script[role];
    const given = typeof scripted === 'function' ? scripted(request) : scripted;
    if (given.overloaded && !vendor.overload.events) return refuse(vendor.overload);

    const reply = Array.isArray(given) ? { calls: given } : given.name ? { calls: [given] } : given;
    sendEvents(
      response,
      given.overloaded ? vendor.overload.events : route.events(this.bill(reply, route, request), body),
    );
    response.end();
  }

  bill({ text = '', calls = [] }, { api, caches = () => true }, { body, turns }) {
    const id = digest(this.billed.length);
    const prefixes = turns.map((_, index) => [body.tools ?? [], ...turns.slice(0, index + 1)]);
    const cacheable = prefixes.filter((prefix) => caches(body) && tokensIn(prefix) >= LEAST_CACHED_TOKENS);
    const hit = cacheable.findLast((prefix) => this.prefixes.has(digest(body.model, prefix)));
    for (const prefix of cacheable) this.prefixes.add(digest(body.model, prefix));

    const rates = this.vendor.models[body.model];
    const input = tokensIn(prefixes.at(-1));
    const cached = hit ? tokensIn(hit) : 0;
    const written = rates.written && cacheable.length > 0 ? input - cached : 0;
    const output = Math.min(api.limit(body) ?? Number.POSITIVE_INFINITY, REASONING_TOKENS + tokensIn([text, calls]));
    const plain = input - cached - written;
    const reply = {
      id,
      model: body.model,
      text,
      thinking: `I think about ${id}.`,
      calls: calls.map(({ name, input: given }, index) => ({
        id: this.vendor.callId(digest(id, index)),
        name,
        arguments: JSON.stringify(given),
      })),
      usage: { input, cached, written, output, reasoning: Math.min(output, REASONING_TOKENS) },
      usd: (plain * rates.input + cached * rates.cached + written * (rates.written ?? 0) + output * rates.output) / 1e6,
    };
    this.billed.push(reply);
    return reply;
  }
}
