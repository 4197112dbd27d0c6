import { isAllowed } from '../../workflows/rules/allowed-paths.js';
import { isTest } from './paths.js';

// Which paths belong to a user interface, judged by their names. Each test takes a glob as well.

const COMPONENT = /\.(tsx|jsx|vue|svelte)$/;
const MARKUP = /\.(html?|astro|ejs|hbs|pug|njk|jinja2?|erb|twig)$|(^|\/)(app\/(.*\/)?(page|layout)|src\/App)\.js$/;
const CONVENTION = /\.component\.[jt]s$|(^|\/)\+(page|layout)\.[jt]s$/;
const STYLE = /\.(s?css|sass|less|styl)$|(^|\/)(tailwind\.config|themes?|tokens)\.(json|[cm]?[jt]s)$/;
const UI_FOLDER = /(^|\/)(components|pages|layouts|screens|themes?|styles|public|static|ui)(\/|$)/;
const SCRIPT_OR_FOLDER = /\.[cm]?[jt]s$|\*$|(^|\/)[^./]*$/;
const ELSEWHERE = /^docs?\/|(^|\/)(api|emails?|fixtures|node_modules)\/|\.stories\.|(^|\/)(route|\+server)\.[jt]s$/;

/** `a.{ts,tsx}` belongs to the interface if any of its forms is. */
function formsOf(path: string): string[] {
  const [, before, choices, after] = /^(.*)\{([^{}]*)\}([^{}]*)$/.exec(path) ?? [];
  return choices === undefined ? [path] : choices.split(',').map((choice) => `${before}${choice}${after}`);
}

const judged = (test: (path: string) => boolean) => (path: string) =>
  formsOf(path).some((form) => !isTest(form) && !ELSEWHERE.test(form) && test(form));

export const isComponent = judged((path) => COMPONENT.test(path));

/** A file that draws something, and so needs a contract. */
export const isSurface = judged((path) => COMPONENT.test(path) || MARKUP.test(path));

export const isInterface = judged(
  (path) =>
    isSurface(path) ||
    STYLE.test(path) ||
    CONVENTION.test(path) ||
    (UI_FOLDER.test(path) && SCRIPT_OR_FOLDER.test(path)),
);

/** The allowed paths that pass the test, and the existing files within them that do. */
export const reachedBy = (allowedPaths: string[], files: string[], test: (path: string) => boolean): string[] => [
  ...new Set([...allowedPaths.filter(test), ...files.filter((path) => test(path) && isAllowed(allowedPaths, path))]),
];
