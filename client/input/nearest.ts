import { distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?` for the closest of the choices, or nothing if none is close. */
export function didYouMean(given: string, choices: readonly string[]): string {
  const plain = (word: string) => word.toLowerCase().replace(/[-_ ]/g, '');
  const gap = (choice: string) => distance(plain(given), plain(choice));
  const [nearest] = [...choices].sort((a, b) => gap(a) - gap(b));
  return nearest !== undefined && gap(nearest) <= Math.max(2, given.length / 3) ? ` Did you mean "${nearest}"?` : '';
}
