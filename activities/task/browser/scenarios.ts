import { isSurface } from '../../../core/ecosystems/ui-paths.js';
import type { FileChange } from '../../../core/git/clone.js';
import type { Surface } from '../../../workflows/schemas/surface.js';
import type { PageScenario } from './driver/messages.mjs';

const MAX_ROUTES = 8;
const MAX_OTHER_PAGES = 3;
const MAX_STATES = 16;

/** How frameworks that route by file name place a page, from a package's folder. The group is its route. */
const PAGES = [
  /^(?:src\/)?app\/(.*?)\/?page\.(?:[jt]sx|js)$/,
  /^src\/routes\/(.*?)\/?\+page\.svelte$/,
  /^(?:public\/|static\/|src\/)?((?!.*(?:templates|partials|includes|components?)[/.]).*\.html?)$/,
];
/** Elsewhere `pages/` is only a folder. */
const PAGES_FOLDER = /^(?:src\/|app\/)?pages\/(.*)\.(?:[jt]sx|js|vue|astro)$/;
const ROUTES_BY_FOLDER = /(^|\/)((next|nuxt|astro)\.config\.\w+|next-env\.d\.ts|pages\/_app\.\w+)$/;

/** The route of a page's file, with any parameter as the file has it. `files` are the project's. */
export function routeOf(path: string, files: string[]): string | undefined {
  const patterns = files.some((file) => ROUTES_BY_FOLDER.test(file)) ? [...PAGES, PAGES_FOLDER] : PAGES;
  const inPackage = path.replace(/^(apps|packages)\/[^/]+\//, '');
  const route = patterns.map((pattern) => pattern.exec(inPackage)?.[1]).find((found) => found !== undefined);
  if (route === undefined || /(^|\/)(_|(404|500)(\.|$))/.test(route)) return undefined;
  return `/${route.replace(/\([^/]*\)\/?/g, '').replace(/(^|\/)index(\.html?)?$|\/$/, '')}`;
}

const hasParameter = (route: string) => /[[$@]/.test(route);

export interface ScenarioPlan {
  /** Each route as it loads, and then the contracts' states. */
  scenarios: PageScenario[];
  /** The routes that the change is known to be on. */
  own: string[];
  /** The routes and states that should be checked, but have no scenario. */
  omitted: string[];
}

export function planScenarios(
  changed: Pick<FileChange, 'path' | 'status'>[],
  { files, surfaces, routes }: { files: string[]; surfaces: Surface[]; routes: string[] },
): ScenarioPlan {
  const promised = surfaces.flatMap(({ route }) => route ?? []);
  const pagesOf = (paths: string[]) => paths.flatMap((path) => routeOf(path, files) ?? []);
  const isPromised = (path: string) => surfaces.some(({ file, route }) => route && file === path);
  const pages = pagesOf(
    changed.filter(({ path, status }) => status !== 'deleted' && !isPromised(path)).map(({ path }) => path),
  );
  const own = [...new Set([...promised, ...pages.filter((route) => !hasParameter(route))])];
  // A shared component or style may show on any page. The home page also shows what all pages had wrong before.
  const isShared = changed.some(({ path }) => !isPromised(path) && !routeOf(path, files));
  const others = isShared ? pagesOf(files.filter(isSurface).slice(0, 200)) : [];
  const more = others
    .filter((route) => !hasParameter(route) && ![...own, '/'].includes(route))
    .slice(0, MAX_OTHER_PAGES);
  const all = [...new Set([...own, ...routes, '/', ...more])].slice(0, MAX_ROUTES);
  const states = surfaces.flatMap(({ route = '', states }) =>
    states.flatMap(({ state, steps = [], expect }) =>
      all.includes(route) && (expect || steps.length > 0) ? { route, state, steps, expect, guessed: false } : [],
    ),
  );
  return {
    scenarios: [
      ...all.map((route) => ({ route, state: '', steps: [], guessed: !promised.includes(route) })),
      ...states.slice(0, MAX_STATES),
    ],
    own,
    omitted: [
      ...(routes.length > 0 ? [] : pages.filter(hasParameter)),
      ...own.filter((route) => !all.includes(route)),
      ...states.slice(MAX_STATES).map(({ route, state }) => `${route} (${state})`),
    ],
  };
}
