/** An attribute that makes the item after it part of the tests. */
const ONLY_IN_TESTS = /^#\[(cfg\((all\()?test\b.*|(\w+::)?test(\(.*\))?)\]/gm;

/** Comments, raw strings, strings and characters can hold any bracket, so each is passed over whole. */
const TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\[^']+|\\'|[^'\\])'|[{}[\];]/g;

/** Where the items of a file start and end that are compiled only for its tests. */
export function findRustTests(text: string): [number, number][] {
  const found: [number, number][] = [];
  for (const { index } of text.matchAll(ONLY_IN_TESTS)) {
    if (index < (found.at(-1)?.[1] ?? 0)) continue;
    // The item's other attributes and its documentation may come first.
    let start = index;
    const lineBefore = () => text.slice(text.lastIndexOf('\n', start - 2) + 1, start);
    while (start > 1 && /^(#\[.*\]\s*$|\/\/\/)/.test(lineBefore())) start -= lineBefore().length;
    let depth = 0;
    for (const { 0: token, index: offset } of text.slice(index).matchAll(TOKEN)) {
      depth += Number(token === '{' || token === '[') - Number(token === '}' || token === ']');
      const end = index + offset + 1;
      if (depth > 0 || !(token === ';' || (token === '}' && text[end] !== ';'))) continue;
      found.push([start, end]);
      break;
    }
  }
  return found;
}
