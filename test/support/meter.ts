import { once as event } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { openMeter } from '../../dist/activities/outside/meter.js';
import { Home } from '../../dist/core/config/home.js';
import { writeSecrets } from '../../dist/core/config/secrets.js';
import { BuildContext } from '../../dist/core/context/build-context.js';
import { Slots } from '../../dist/core/models/slots.js';

// A meter between two servers on loopback, with a real ledger and no build around it.

export const KEY = 'sk-real-0123456789';
export const TOKEN = 'token-of-this-run';
export const PRICE = { input: 1, cached: 0.1, cacheWrite: 1.25, output: 10 };

export async function listen(cleanups, handle, port = 0) {
  const server = http.createServer(handle);
  await event(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  cleanups.push(close);
  return { close, port: server.address().port, url: `http://127.0.0.1:${server.address().port}` };
}

let builds = 0;

/** `answer(response, request)` is the endpoint, and `request.n` counts from 1. */
export async function startMeter({ ledger, folder, cleanups }, answer, options = {}) {
  const { capUsd = 100, slots = 8, outputLimit = 16_384, api = 'chat', withinShare, before } = options;
  const requests = [];
  const serve = async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: await json(incoming) };
    await answer(response, { ...request, n: requests.push(request) });
  };
  const endpoint = await listen(cleanups, serve);
  const id = `meter-${process.pid}-${++builds}`;
  const model = { model: 'own', endpoint: `${endpoint.url}/v1`, api, price: PRICE, contextWindow: 200_000 };
  await ledger.builds.create(
    { goal: id, repository: {}, input: { id, capNanos: capUsd * 1e9 } },
    {
      ...{ tiers: { standard: model }, outputLimit, timeouts: { idleMs: 200_000, callMs: 200_000 } },
      ...{ user: { git: {} }, allow: { variables: [] } },
    },
  );
  const home = new Home(folder);
  writeSecrets(home, id, { keys: { [model.endpoint]: KEY }, variables: {}, masked: [] });
  const [cancel, drain] = [new AbortController(), new AbortController()];
  const services = {
    ledger,
    home,
    launcher: {},
    slots: new Slots({ usual: slots, byEndpoint: {} }),
    draining: drain.signal,
  };
  const build = await BuildContext.open(services, id, cancel.signal);
  const agent = { id: 'T1/implementer', role: 'implementer', tier: 'standard', task: 'T1' };
  await ledger.steps.claim(id, 'step');
  await before?.({ build, agent });

  const [halts, waits, handled] = [[], [], []];
  const meter = openMeter(
    { id: 'step', build, interrupted: before !== undefined },
    {
      agent,
      round: 0,
      withinShare,
      token: TOKEN,
      onHalt: (halt) => halts.push(halt),
      onWait: (reason) => waits.push(reason),
      onTraffic() {},
    },
  );
  const { url } = await listen(cleanups, (request, response) => handled.push(meter.handle(request, response)));
  cleanups.push(() => {
    cancel.abort();
    return meter.close();
  });
  return {
    ...{ id, url, meter, endpoint, serve, requests, halts, waits, cancel, drain },
    post: (path, body, { headers = { authorization: `Bearer ${TOKEN}` }, signal } = {}) =>
      fetch(url + path, {
        method: 'POST',
        headers,
        body: typeof body === 'string' ? body : JSON.stringify(body),
        signal,
      }),
    seenByAgent: () => handled.map((state) => state()),
    calls: () => ledger.money.calls(id),
    states: async () => (await ledger.money.calls(id)).map(({ state }) => state),
    warnings: async () => (await ledger.content.events(id, { kind: 'warning' })).map(({ text }) => text),
  };
}
