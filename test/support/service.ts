import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

export const answer = (status, body?, headers = {}) => ({ isAnswer: true, status, body, headers });

/** An outside service on loopback, which can be made to fail. A subclass gives `routes` and `refuse`. */
export class Service {
  requests = [];
  faults = [];

  async listen(world) {
    const server = http.createServer((request, response) =>
      this.serve(request, response).catch((error) => response.destroy(error)),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    world.cleanups.unshift(() => [server.closeAllConnections(), server.close()]);
    this.url = `http://127.0.0.1:${server.address().port}`;
    return this;
  }

  /** Fails requests whose "METHOD /path" matches: with an answer, or with 'lost', which does the work and hangs up. */
  fail(pattern, how, times = 1) {
    const fault = { pattern, how, times };
    this.faults.push(fault);
    return () => Object.assign(fault, { times: 0 });
  }

  /** The requests that could change something. */
  get writes() {
    return this.requests.filter((line) => !/^GET|\/search\/|upload-pack/.test(line));
  }

  async serve(incoming, response) {
    const url = new URL(incoming.url, this.url);
    const line = `${incoming.method} ${url.pathname}`;
    const bytes = await buffer(incoming);
    const body = incoming.headers['content-type'] === 'application/json' ? JSON.parse(`${bytes}`) : bytes;
    const request = { line, url, body, headers: incoming.headers, query: Object.fromEntries(url.searchParams) };
    this.requests.push(line);
    const fault = this.faults.find(({ pattern, times }) => times > 0 && pattern.test(line));
    if (fault) fault.times--;
    const reply = fault && fault.how !== 'lost' ? fault.how : this.respond(request);
    if (fault?.how === 'lost') return response.destroy();
    const { status, headers, body: given } = reply?.isAnswer ? reply : answer(200, reply);
    response
      .writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(Buffer.isBuffer(given) ? given : JSON.stringify(given));
  }

  respond(request) {
    return this.refuse?.(request) ?? this.route(request);
  }

  route(request) {
    for (const [pattern, handle] of Object.entries(this.routes)) {
      const found = new RegExp(`^${pattern}$`).exec(request.line.replace(this.root, ''));
      if (found) return handle(request, ...found.slice(1));
    }
    return answer(404, { message: 'Not Found' });
  }
}
