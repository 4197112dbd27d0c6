export const isLoopback = (hostname: string): boolean =>
  /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?)$/i.test(hostname);

/** The user's own proxies, from the usual variables. As in curl, the lower-case name wins. */
export function proxySettings(env = process.env) {
  return {
    httpProxy: env.http_proxy || env.HTTP_PROXY || '',
    httpsProxy: env.https_proxy || env.HTTPS_PROXY || '',
    /** The hosts that are reached directly. Each is `*`, or a `name` or `name:port` that also covers its subdomains. */
    direct: (env.no_proxy || env.NO_PROXY || '')
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean)
      .map((name) => name.replace(/^\*?\./, '')),
  };
}

/** The user's proxy through which the sandbox's egress proxy reaches a host, or undefined to reach it directly. */
export function upstreamProxy(hostname: string, port: number, env = process.env): string | undefined {
  const { httpsProxy, direct } = proxySettings(env);
  const names = [`.${hostname}`, `.${hostname}:${port}`].map((name) => name.toLowerCase());
  const isDirect = direct.some((entry) => entry === '*' || names.some((name) => name.endsWith(`.${entry}`)));
  return (!isDirect && httpsProxy) || undefined;
}

/** Whether an error's code shows that not a byte of the request was sent. */
export const neverConnected = (code = ''): boolean =>
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/.test(code);
