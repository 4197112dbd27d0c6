import { useEffect, useState } from 'preact/hooks';
import { ApiError, api, request } from './api.js';

const POLL_MS = 1500;
const DEADLINE_MS = 20_000;
const CHANGED = 'nightyard-changed';

export const asApiError = (error: unknown): ApiError =>
  error instanceof ApiError ? error : new ApiError('The answer was cut off.', 0);

/** Calls `look` now, and again for as long as it returns true. Calls never overlap, and a change causes one. */
export function poll(look: (signal: AbortSignal) => Promise<boolean>): () => void {
  const stop = new AbortController();
  let timer: number | undefined;
  let [isBusy, isOwed] = [false, false];
  async function run(): Promise<void> {
    isOwed = isBusy;
    if (isBusy || stop.signal.aborted) return;
    clearTimeout(timer);
    isBusy = true;
    const goesOn = await look(AbortSignal.any([stop.signal, AbortSignal.timeout(DEADLINE_MS)]));
    isBusy = false;
    // A hidden tab still shows the number of cards in its title.
    if (goesOn || isOwed) timer = window.setTimeout(run, isOwed ? 0 : document.hidden ? 10 * POLL_MS : POLL_MS);
  }
  addEventListener(CHANGED, run, stop);
  document.addEventListener('visibilitychange', run, stop);
  void run();
  return () => stop.abort();
}

export interface Live<T> {
  /** The latest value that was read. It is kept while the connection is lost. */
  data?: T | undefined;
  error?: ApiError | undefined;
}

/** Keeps a route's JSON fresh. With a `version`, it is read again only when that changes. */
export function useLive<T>(path: string, version?: string): Live<T> {
  const [live, setLive] = useState<Live<T> & { path?: string }>({});
  useEffect(() => {
    let [shown, isWanted] = ['', true];
    const stop = poll(async (signal) => {
      try {
        const text = await (await request(path, { signal })).text();
        if (isWanted && text !== shown) setLive({ path, data: JSON.parse(text) });
        shown = text;
        return version === undefined;
      } catch (error) {
        shown = '';
        if (isWanted)
          setLive((old) => ({ path, data: old.path === path ? old.data : undefined, error: asApiError(error) }));
        return true;
      }
    });
    return () => {
      isWanted = false;
      stop();
    };
  }, [path, version]);
  return live.path === path ? live : {};
}

/** Sends one change at a time, and keeps the server's error message for display. */
export function useAction(): { busy: boolean; refusal: string; send(path: string, body?: object): Promise<boolean> } {
  const [busy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState('');
  async function send(path: string, body: object = {}): Promise<boolean> {
    if (busy) return false;
    setBusy(true);
    setRefusal('');
    try {
      await api(path, body);
      return true;
    } catch (error) {
      setRefusal(asApiError(error).message);
      return false;
    } finally {
      setBusy(false);
      dispatchEvent(new Event(CHANGED));
    }
  }
  return { busy, refusal, send };
}
