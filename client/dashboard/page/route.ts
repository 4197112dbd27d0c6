import { useEffect, useState } from 'preact/hooks';

/** Where the page is. `item` is a task or a run, as the tab has it. */
export interface Route {
  build?: string | undefined;
  tab: string;
  item: string;
}

function parse(): Route {
  try {
    const [, kind, build, tab = 'overview', item = ''] = location.hash.split('/').map(decodeURIComponent);
    return { build: kind === 'builds' ? build : undefined, tab, item };
  } catch {
    return { tab: 'overview', item: '' };
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(parse);
  useEffect(() => {
    const follow = () => setRoute(parse());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}

/** A build's path, which is the same in the address and under `/api`. */
export const pathOf = (build: string, ...parts: string[]): string =>
  `/builds/${[build, ...parts].filter(Boolean).map(encodeURIComponent).join('/')}`;

export const linkTo = (build: string, ...parts: string[]): string => `#${pathOf(build, ...parts)}`;
