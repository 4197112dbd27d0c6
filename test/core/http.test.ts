import { execFileSync } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';
import { afterEach, expect, onTestFinished, vi } from 'vitest';
import { postToWebhook } from '../../activities/phases/webhook.js';
import { httpFetch } from '../../core/system/http.js';
import { upstreamProxy } from '../../core/system/network.js';
import { understood } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

const HOST = 'hooks.corp.test';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** Starts a server, and a proxy whose tunnels all lead to that server. */
async function serverAndProxy(tls) {
  const [posts, tunnels] = [[], []];
  const answer = async (request, response) => {
    if (request.method === 'POST') posts.push(await json(request));
    response.writeHead(204).end();
  };
  const port = await listen(tls ? https.createServer(tls, answer) : http.createServer(answer));
  const proxy = http.createServer().on('connect', (request, socket) => {
    tunnels.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, net.connect(port, '127.0.0.1'), socket, () => {});
  });
  return { port, posts, tunnels, proxy: `http://127.0.0.1:${await listen(proxy)}` };
}

/** Gives this process only these proxy variables, and makes every host name lead to loopback. */
function useVariables(variables, { proxy, port }) {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(variables))
    vi.stubEnv(name, value.replace('PROXY', proxy).replace('PORT', port));
  const { lookup } = dns;
  vi.spyOn(dns, 'lookup').mockImplementation((_, ...rest) => lookup('127.0.0.1', ...rest));
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test.for([
  ['through the proxy', HOST, { HTTP_PROXY: 'PROXY' }],
  ['through the proxy', HOST, { http_proxy: 'PROXY', HTTP_PROXY: 'not a URL' }],
  ['through the proxy', HOST, { HTTP_PROXY: 'PROXY', NO_PROXY: 'orp.test,corp.test:1' }],
  ['directly', HOST, { HTTPS_PROXY: 'PROXY' }],
  ['directly', HOST, { HTTP_PROXY: 'PROXY', NO_PROXY: `other.test, ${HOST}` }],
  ['directly', HOST, { HTTP_PROXY: 'PROXY', no_proxy: 'corp.test' }],
  ['directly', HOST, { HTTP_PROXY: 'PROXY', NO_PROXY: '*.CORP.test:PORT' }],
  ['directly', HOST, { HTTP_PROXY: 'PROXY', NO_PROXY: '*' }],
  ['directly', '127.0.0.1', { HTTP_PROXY: 'PROXY' }],
  ['directly', 'localhost', { HTTP_PROXY: 'PROXY' }],
])('the webhook is called %s at http://%s with %j', async ([route, host, variables]) => {
  const servers = await serverAndProxy();
  useVariables(variables, servers);
  const webhook = `http://${host}:${servers.port}/`;

  await postToWebhook(webhook, 'key', { event: 'card', text: 'A question' });

  expect(servers.posts).toEqual([{ event: 'card', text: 'A question' }]);
  expect(servers.tunnels).toEqual(route === 'directly' ? [] : [`${host}:${servers.port}`]);
});

test('HTTP_PROXY alone is not used for an https address', async () => {
  const servers = await serverAndProxy();
  useVariables({ HTTP_PROXY: 'PROXY' }, servers);

  // The server speaks no TLS, so this error shows that the request reached it.
  await expect(httpFetch(`https://${HOST}:${servers.port}/`)).rejects.toHaveProperty(
    'cause.code',
    expect.stringMatching(/^ERR_SSL/),
  );
  expect(servers.tunnels).toEqual([]);
});

test.for([
  ['', 'http://proxy.test'],
  ['orp.test,corp.test:80', 'http://proxy.test'],
  ['corp.test', undefined],
  ['*.CORP.test:443', undefined],
  ['other.test *', undefined],
])("with NO_PROXY=%j, the sandbox's upstream proxy is %s", ([NO_PROXY, expected]) => {
  expect(upstreamProxy(HOST, 443, { HTTPS_PROXY: 'http://proxy.test', NO_PROXY })).toBe(expected);
});

test("the worker uses the proxy and the certificates in the library's env option", EXTRA, async ({ world }) => {
  const [key, cert] = [world.path('key.pem'), world.path('cert.pem')];
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${HOST} -addext subjectAltName=DNS:${HOST}`;
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const { posts, tunnels, proxy } = await serverAndProxy({ key: readFileSync(key), cert: readFileSync(cert) });
  world.ownHome();
  const env = { https_proxy: proxy, NODE_EXTRA_CA_CERTS: cert, NIGHTYARD_WEBHOOK: `https://${HOST}/` };

  const build = await world.run({ script: { intake: understood({ criteria: [] }) }, env });

  await until(() => posts.length > 0);
  expect(posts).toMatchObject([{ event: 'card', build: build.id }]);
  expect(tunnels).toEqual([`${HOST}:443`]);
});
