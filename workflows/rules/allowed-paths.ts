import picomatch from 'picomatch/posix.js';

// A task's allowed paths are a list of patterns. Each is a file, a folder (which includes all below it) or a glob.
//
// The answers here decide which tasks start, so a different answer would break the replay of a running build. That is
// why package.json pins picomatch, and why test/workflows/rules/allowed-paths.test.ts holds the answers that it gives.

const tidy = (pattern: string) =>
  pattern
    .replace(/^(\.\/)+/, '')
    .replace(/\/+$/, '')
    .replace(/^\.?$/, '**');
const isGlob = (pattern: string) => /[*?[{]/.test(pattern);

const MAX_MATCHERS = 10_000;
const matchers = new Map<string, (path: string) => boolean>();

/** Compiling a glob costs far more than matching it, and each is matched against many paths. */
function fits(path: string, glob: string): boolean {
  const matches = matchers.get(glob) ?? picomatch(glob, { dot: true, noextglob: true });
  if (matchers.size >= MAX_MATCHERS) matchers.clear();
  matchers.set(glob, matches);
  return matches(path);
}

function covers(pattern: string, path: string): boolean {
  // The literal reading comes first, since `app/[id]/page.tsx` is a file name in some frameworks.
  if (path === pattern || path.startsWith(`${pattern}/`)) return true;
  const glob = pattern.replace(/[()]/g, '\\$&');
  return isGlob(pattern) && (fits(path, glob) || (!pattern.endsWith('*') && fits(path, `${glob}/**`)));
}

/** `isAllowed` as release 0.1.0 answered it, which read most brackets as patterns. Old histories replay these answers. */
export const isAllowedAsGlob = (allowedPaths: readonly string[], path: string): boolean =>
  allowedPaths.some((pattern) => covers(tidy(pattern), path));

/** Replaces characters by ones from Unicode's private area, which mean nothing in a glob. */
const disguise = (text: string, characters = /[[\]{}]/g) =>
  text.replace(characters, (character) => String.fromCharCode(0xe000 + character.charCodeAt(0)));
const NEVER_SPECIAL = /[()|!+"]/g;

/** Reads the brackets and braces of a pattern as plain text wherever the path has the same text. */
function coversLiterally(pattern: string, path: string): boolean {
  const names = path.split('/');
  const ifInPath = (group: string) => (path.includes(group) ? disguise(group) : group);
  const glob = pattern
    .replace(/[^/]+/g, (name) => (names.includes(name) ? disguise(name) : name))
    .replace(/\[+[^/\]]*\]+/g, ifInPath)
    .replace(/\{+[^/{}]*\}+/g, ifInPath);
  const plainGlob = disguise(glob, NEVER_SPECIAL);
  return plainGlob !== pattern && covers(plainGlob, disguise(disguise(path), NEVER_SPECIAL));
}

/** Real folders have names such as `[...slug]` and `{{project}}`, so a path is allowed if either reading holds it. */
export const isAllowed = (allowedPaths: readonly string[], path: string): boolean =>
  isAllowedAsGlob(allowedPaths, path) || allowedPaths.some((pattern) => coversLiterally(tidy(pattern), path));

function namesMayMeet(a: string, b: string): boolean {
  if (!isGlob(a) || !isGlob(b)) return covers(a, b) || covers(b, a);
  const head = (glob: string) => glob.replace(/[*?[{].*$/, '');
  const tail = (glob: string) => glob.replace(/^.*[*?\]}]/, '');
  return (
    (head(a).startsWith(head(b)) || head(b).startsWith(head(a))) &&
    (tail(a).endsWith(tail(b)) || tail(b).endsWith(tail(a)))
  );
}

function patternsMayMeet(a: string, b: string): boolean {
  const isFile = (pattern: string) => !isGlob(pattern) && /[^/]\.\w+$/.test(pattern);
  if (isFile(a) || isFile(b)) return covers(a, b) || covers(b, a);
  const spansFolders = (name: string) => name.includes('**') || /\{[^}]*$/.test(name);
  const others = b.split('/');
  for (const [index, name] of a.split('/').entries()) {
    const other = others[index];
    if (other === undefined || spansFolders(name) || spansFolders(other)) return true;
    if (!namesMayMeet(name, other)) return false;
  }
  return true;
}

const knownOverlaps = new WeakMap<object, WeakMap<object, boolean>>();

/**
 * Whether some path could be in both lists. When in doubt it says yes, which costs only parallelism. The scheduler asks
 * this of the same tasks after every event of a build, so each pair of lists is compared only once.
 */
export function overlaps(a: readonly string[], b: readonly string[]): boolean {
  const known = knownOverlaps.get(b) ?? new WeakMap<object, boolean>();
  const answer = known.get(a) ?? a.some((left) => b.some((right) => patternsMayMeet(tidy(left), tidy(right))));
  knownOverlaps.set(b, known.set(a, answer));
  return answer;
}

/** Whether every path of `pattern` lies within the allowed paths. When in doubt it says no. */
export function isInside(allowedPaths: string[], pattern: string): boolean {
  const inner = tidy(pattern);
  if (inner.split('/').includes('..')) return false;
  return allowedPaths.map(tidy).some((outer) => {
    // A name that both have stands for the same folders in both, whichever way its brackets are read.
    const shared = inner.split('/').filter((name) => outer.split('/').includes(name));
    const plain = (glob: string) => glob.replace(/[^/]+/g, (name) => (shared.includes(name) ? disguise(name) : name));
    return outer === inner || holdsAll(outer, inner) || holdsAll(plain(outer), plain(inner));
  });
}

function holdsAll(outer: string, inner: string): boolean {
  const isFile = !/[*?{]/.test(inner) && /[^/]\.\w+$/.test(inner);
  // The folders before the first wildcard, with a name below them that only a pattern for everything there holds.
  const below = `${isGlob(inner) ? inner.replace(/[^/]*[*?[{].*$/, '') : `${inner}/`}\0/\0`;
  return isAllowed([outer], isFile ? inner : below);
}
