import picomatch from 'picomatch/posix.js';

// A partition is a list of patterns. Each is a file, a folder (which holds all below it) or a glob.

const tidy = (pattern: string) =>
  pattern
    .replace(/^(\.\/)+/, '')
    .replace(/\/+$/, '')
    .replace(/^\.?$/, '**');
const isGlob = (pattern: string) => /[*?[{]/.test(pattern);
const fits = (path: string, glob: string) => picomatch.isMatch(path, glob, { dot: true, noextglob: true });

function covers(pattern: string, path: string): boolean {
  // The literal reading comes first, since `app/[id]/page.tsx` is a file name in some frameworks.
  if (path === pattern || path.startsWith(`${pattern}/`)) return true;
  const glob = pattern.replace(/[()]/g, '\\$&');
  return isGlob(pattern) && (fits(path, glob) || (!pattern.endsWith('*') && fits(path, `${glob}/**`)));
}

export const isAllowed = (allowedPaths: string[], path: string): boolean =>
  allowedPaths.some((pattern) => covers(tidy(pattern), path));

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

/** Whether some path could lie in both. In doubt it says yes, which costs only parallelism. */
export const overlaps = (a: string[], b: string[]): boolean =>
  a.some((left) => b.some((right) => patternsMayMeet(tidy(left), tidy(right))));

/** Whether every path of `pattern` lies in the partition. In doubt it says no. */
export function isInside(allowedPaths: string[], pattern: string): boolean {
  const inner = tidy(pattern);
  if (inner.split('/').includes('..')) return false;
  const isFile = !/[*?{]/.test(inner) && /[^/]\.\w+$/.test(inner);
  // The folders before the first wildcard, with a name below them that only a pattern for everything there holds.
  const below = `${isGlob(inner) ? inner.replace(/[^/]*[*?[{].*$/, '') : `${inner}/`}\0/\0`;
  return allowedPaths.some((outer) => tidy(outer) === inner) || isAllowed(allowedPaths, isFile ? inner : below);
}
