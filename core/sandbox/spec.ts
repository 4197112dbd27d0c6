import type { EgressProxy } from './egress-proxy.js';

/** What one command may see and change. */
export interface SandboxSpec {
  cwd: string;
  /** The whole environment, less the proxy's variables. */
  env: Record<string, string>;
  writable: string[];
  readable: string[];
  /** Further paths at which readable or writable folders appear, in a sandbox that has mounts of its own. */
  aliases?: Record<string, string>;
  /** Stays out of sight even if it lies in a readable folder, except for the paths above that lie in it. */
  hidden: string;
  /** The user's home and checkout, which stay out of sight even if they lie in a folder of the system's. */
  covered: string[];
  /** A private, writable folder for temporary files. */
  temp: string;
  /** Absent for a command that needs no network. */
  egressProxy?: EgressProxy | undefined;
  /** It starts the user's browser, which on a Mac needs the desktop's services. */
  opensBrowser?: boolean | undefined;
  /** Patterns for the names in /etc that toolchains read, beyond those that every command sees. */
  etc?: RegExp[];
  /** More variables that name the proxy, for tools that ignore the usual ones. */
  proxyVariables?(proxy: string, env: Record<string, string>): Record<string, string>;
}

export function proxyVariables(spec: SandboxSpec, port: number): Record<string, string> {
  const proxy = `http://127.0.0.1:${port}`;
  const direct = 'localhost,127.0.0.1,::1';
  return {
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: direct,
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: direct,
    ...spec.proxyVariables?.(proxy, spec.env),
  };
}
