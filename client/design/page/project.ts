import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Direction } from '../../../workflows/schemas/design.js';
import { ApiError, api, apiUrl } from '../../dashboard/page/api.js';
import type { View } from '../view.js';

const BASE = `/design/${encodeURIComponent(new URLSearchParams(location.search).get('project') || 'none')}`;
const POLL_MS = { locked: 700, idle: 5000 };

export const fileUrl = (path: string): string => apiUrl(`${BASE}/file?path=${encodeURIComponent(path)}`);

export const exportUrl = (format: 'json' | 'md'): string => apiUrl(`${BASE}/export?format=${format}`);

export const fetchDirections = (): Promise<Direction[]> => api(`${BASE}/directions`);

export interface ProjectState {
  view: View;
  /** Something typed has not reached the disk yet. */
  saving: boolean;
  /** The keys of `save` whose latest value has not reached the disk yet. */
  isUnsaved(key: string): boolean;
  /** Sends an action after all that was typed has been saved. Returns whether it worked. */
  act(action: string, body?: object): Promise<boolean>;
  /** Saves as one types. Of the values for a key that are still waiting, only the last is sent. */
  save(key: string, action: string, body: object): void;
}

const post = (action: string, body: object, keepalive = false) => api<View>(`${BASE}/${action}`, body, { keepalive });

/** Requests go one at a time, so that an older answer never replaces a newer one. */
export function useProject(): { project: ProjectState | undefined; error: string; dismiss: (() => void) | null } {
  const [view, setView] = useState<View>();
  const [saving, setSaving] = useState(false);
  const [refusal, setRefusal] = useState('');
  const [outage, setOutage] = useState('');

  const queue = useMemo(() => {
    const unsaved = new Map<string, [action: string, body: object]>();
    let [last, shown, hasFailed] = [Promise.resolve(true), '', false];
    // A refusal is about the project as it was, so it ends when that changes.
    const show = (next: View) => {
      if (JSON.stringify(next) !== shown) setRefusal('');
      shown = JSON.stringify(next);
      setView(next);
    };
    const enqueue = (work: () => Promise<void>, report: (problem: string) => void) => {
      last = last.then(work).then(
        () => {
          for (const clear of [report, setOutage]) clear('');
          return true;
        },
        (error: Error) => {
          (error instanceof ApiError && error.status === 0 ? setOutage : report)(error.message);
          return false;
        },
      );
      return last;
    };
    const flush = async () => {
      // A refused save must not hold up the others.
      const refusals: unknown[] = [];
      for (const [key, each] of unsaved) {
        try {
          show(await post(...each, true));
          if (unsaved.get(key) === each) unsaved.delete(key);
        } catch (error) {
          refusals.push(error);
        }
      }
      setSaving(unsaved.size > 0);
      hasFailed = refusals.length > 0;
      if (hasFailed) throw refusals[0];
    };
    addEventListener('hashchange', () => setRefusal(''));
    // What could not be saved is only in this tab.
    addEventListener('beforeunload', (event) => hasFailed && event.preventDefault());
    addEventListener('pagehide', () => {
      for (const each of unsaved.values()) post(...each, true).catch(() => {});
    });
    return {
      isUnsaved: (key: string) => unsaved.has(key),
      refresh: () => enqueue(() => flush().finally(() => api<View>(BASE).then(show)), setOutage),
      act: (action: string, body: object = {}) =>
        enqueue(async () => {
          if (action === 'discard') unsaved.clear();
          // Nothing can be saved until the batch is over.
          if (action !== 'cancel') await flush();
          show(await post(action, body));
        }, setRefusal),
      save(key: string, action: string, body: object) {
        unsaved.set(key, [action, body]);
        setSaving(true);
        void enqueue(flush, setOutage);
      },
    };
  }, []);

  // What cannot be saved yet, as when another tab has locked editing, is tried again at each refresh.
  useEffect(() => {
    void queue.refresh();
    const timer = setInterval(() => document.hidden || queue.refresh(), view?.locked ? POLL_MS.locked : POLL_MS.idle);
    // Meanwhile the owner may have used another tab, or an editor.
    addEventListener('focus', queue.refresh);
    return () => {
      clearInterval(timer);
      removeEventListener('focus', queue.refresh);
    };
  }, [view?.locked]);

  const project = view && { view, saving, isUnsaved: queue.isUnsaved, act: queue.act, save: queue.save };
  return { project, error: outage || refusal, dismiss: outage ? null : () => setRefusal('') };
}
