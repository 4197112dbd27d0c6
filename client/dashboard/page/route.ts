import { useEffect, useState } from 'preact/hooks';

/** Returns the address's fragment without its `#`, and renders again when that changes. */
export function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return hash.slice(1);
}

/** `item` is the id of a task or of a run, depending on the tab. */
export function parseRoute(hash: string): { build?: string | undefined; tab: string; item: string } {
  try {
    const [, kind, build, tab = 'overview', item = ''] = hash.split('/').map(decodeURIComponent);
    return { build: kind === 'builds' ? build : undefined, tab, item };
  } catch {
    return { tab: 'overview', item: '' };
  }
}

/** A build's path, which is the same in the address and under `/api`. */
export const pathOf = (build: string, ...parts: string[]): string =>
  `/builds/${[build, ...parts].filter(Boolean).map(encodeURIComponent).join('/')}`;

export const linkTo = (build: string, ...parts: string[]): string => `#${pathOf(build, ...parts)}`;
