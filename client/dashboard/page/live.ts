import { useEffect, useState } from 'preact/hooks';
import { ApiError, api, RECOVERED, request } from './api.js';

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

export interface Action {
  busy: boolean;
  /** Why the latest change was not made. */
  refusal: string;
  /** The latest change met an outage, which has ended since. */
  wasInterrupted: boolean;
  /** Refuses a change without asking the server. An empty reason clears the refusal. */
  refuse(reason: string): void;
  send(path: string, body?: object): Promise<boolean>;
}

/** Sends one change at a time, and keeps the server's error message for display. */
export function useAction(): Action {
  const [state, setState] = useState<'idle' | 'busy' | 'interrupted' | ApiError>('idle');
  useEffect(() => {
    const recover = () => setState((old) => (old instanceof ApiError && old.isOutage ? 'interrupted' : old));
    addEventListener(RECOVERED, recover);
    return () => removeEventListener(RECOVERED, recover);
  }, []);
  async function send(path: string, body: object = {}): Promise<boolean> {
    if (state === 'busy') return false;
    setState('busy');
    try {
      await api(path, body);
      setState('idle');
      return true;
    } catch (error) {
      setState(asApiError(error));
      return false;
    } finally {
      dispatchEvent(new Event(CHANGED));
    }
  }
  return {
    busy: state === 'busy',
    refusal: state instanceof ApiError ? state.message : '',
    wasInterrupted: state === 'interrupted',
    refuse: (reason) => setState((old) => (old === 'busy' ? old : new ApiError(reason, 400))),
    send,
  };
}
