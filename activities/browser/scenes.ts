import type { Surface } from '../../workflows/schemas/surface.js';
import type { Change } from '../git/clone.js';
import { isSurface } from '../ui/paths.js';
import type { Scene } from './driver/messages.mjs';

const MAX_ROUTES = 8;
const MAX_OTHER_PAGES = 3;
const MAX_STATES = 16;

/** How frameworks that route by file name place a page. The group is its route. */
const PAGES = [
  /^(?:src\/)?app\/(.*?)\/?page\.[jt]sx$/,
  /^src\/routes\/(.*?)\/?\+page\.svelte$/,
  /^(?:src\/|app\/)?pages\/((?:[a-z\d][^/]*\/)*[a-z\d][^/]*)\.(?:[jt]sx|vue|astro)$/,
  /^(?:public\/|static\/|src\/)?((?!.*templates\/).*\.html?)$/,
];

/** Undefined for a file that is no page, or whose route has a parameter. */
export function routeOf(path: string): string | undefined {
  const route = PAGES.map((pattern) => pattern.exec(path)?.[1]).find((found) => found !== undefined);
  if (route === undefined || /[[$@]/.test(route)) return undefined;
  return encodeURI(`/${route.replace(/\([^/]*\)\/?/g, '').replace(/(^|\/)index(\.html?)?$|\/$/, '')}`);
}

/** What a browser should look at: each affected route as it loads, and then the contracts' states. */
export function scenesFor(
  changed: Pick<Change, 'path' | 'status'>[],
  { files, surfaces, routes }: { files: string[]; surfaces: Surface[]; routes: string[] },
): Scene[] {
  const named = [...surfaces.flatMap(({ route }) => route ?? []), ...routes];
  const own = changed.filter(({ status }) => status !== 'deleted').flatMap(({ path }) => routeOf(path) ?? []);
  // A shared component or style may show on any page.
  const isShared = own.length < changed.length;
  const others = isShared
    ? [
        '/',
        ...files
          .filter(isSurface)
          .flatMap((path) => routeOf(path) ?? [])
          .slice(0, MAX_OTHER_PAGES),
      ]
    : [];
  const all = [...new Set([...named, ...own, ...others])].slice(0, MAX_ROUTES);
  const states = surfaces.flatMap(({ route = '', states }) =>
    states.flatMap(({ state, steps = [], expect }) =>
      all.includes(route) && (expect || steps.length > 0) ? { route, state, steps, expect, guessed: false } : [],
    ),
  );
  return [
    ...all.map((route) => ({ route, state: '', steps: [], guessed: !named.includes(route) })),
    ...states.slice(0, MAX_STATES),
  ];
}
