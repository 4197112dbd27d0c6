const KEY = 'nightyard-token';

/** Takes the token out of the address bar. Storage belongs to one port, which a cookie would not. */
function takeToken(): string {
  const url = new URL(location.href);
  const given = url.searchParams.get('token');
  try {
    if (!given) return localStorage.getItem(KEY) ?? '';
    localStorage.setItem(KEY, given);
    url.searchParams.delete('token');
    history.replaceState(history.state, '', url);
  } catch {
    // Where storage is off, the token stays in the address, so that a reload still works.
  }
  return given ?? '';
}

const token = takeToken();

export class ApiError extends Error {
  /** The status is 0 if the server could not be reached. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }

  /** The request may well succeed if it is sent again. */
  get isOutage(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

/** The event that the window gets when the server answers again after an outage. */
export const RECOVERED = 'nightyard-recovered';
let isDown = false;

/** Fetches `/api` + `path` with the token. Anything but a success throws an `ApiError` with the server's words. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { Authorization: `Bearer ${encodeURIComponent(token)}` };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch(() => {
    isDown ||= !init.signal?.aborted;
    throw new ApiError('Nightyard does not answer. `nightyard up` starts it.', 0);
  });
  if (response.ok && isDown) dispatchEvent(new Event(RECOVERED));
  // A change can fail by itself, but a read fails only if a server behind this one is down.
  isDown = !response.ok && (isDown || (response.status >= 500 && !init.method));
  if (response.ok) return response;
  const { error }: { error?: string } = await response.json().catch(() => ({}));
  throw new ApiError(error ?? `The server answered ${response.status}.`, response.status);
}

/** Reads JSON. With a body, it posts that as JSON, or as it is if it is a file. */
export async function api<T>(path: string, body?: object, init: RequestInit = {}): Promise<T> {
  const post = body && { method: 'POST', body: body instanceof Blob ? body : JSON.stringify(body) };
  return (await request(path, { ...init, ...post })).json();
}

/** An address for an `img` or a font, which cannot send a header. */
export const apiUrl = (path: string): string =>
  `/api${path}${path.includes('?') ? '&' : '?'}token=${encodeURIComponent(token)}`;
