import { Agent, type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import { isLoopback, proxySettings } from './network.js';

/** A dispatcher holds open connections, so requests with the same settings share one. */
const dispatchers = new Map<string, Dispatcher>();

function dispatcherFor({ protocol, hostname }: URL, idleMs: number | undefined): Dispatcher {
  const { direct, ...proxies } = proxySettings();
  const isProxied = !isLoopback(hostname) && (protocol === 'https:' ? proxies.httpsProxy : proxies.httpProxy);
  // undici matches subdomains only for an entry that starts with a dot.
  const proxy = isProxied && { ...proxies, noProxy: direct.flatMap((name) => [name, `.${name}`]).join() };
  const options = { headersTimeout: idleMs, bodyTimeout: idleMs, keepAliveTimeout: 1000, keepAliveMaxTimeout: 1000 };
  const key = JSON.stringify([proxy, idleMs]);
  const dispatcher =
    dispatchers.get(key) ?? (proxy ? new EnvHttpProxyAgent({ ...options, ...proxy }) : new Agent(options));
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

/** The wait that a Retry-After header asks for, in seconds or as a date. NaN if there is none. */
export function retryAfterMs(header: string | null | undefined): number {
  if (!header) return Number.NaN;
  return Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
}

/**
 * The `fetch` for all of our outgoing HTTP. It goes through the user's proxy, unless the host is on loopback or in
 * NO_PROXY. The request fails when the server has been silent for `idleMs`, which is five minutes by default.
 */
export function httpFetch(url: string | URL, init: RequestInit = {}, idleMs?: number): Promise<Response> {
  // undici's types and Node's describe the same fetch, but TypeScript takes them for different ones.
  const options = { ...(init as object), dispatcher: dispatcherFor(new URL(url), idleMs) };
  return fetch(url, options) as unknown as Promise<Response>;
}
