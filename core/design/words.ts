/** A word, or one character of a script that has no spaces between its words. */
const WORD =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu;

/** Texts are compared by their words, so that case, Markdown's marks and the wrapping of lines make no difference. */
export const wordsOf = (text: string): string[] => text.normalize().toLowerCase().match(WORD) ?? [];

export const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || []);

const REMEMBERED = { texts: 12, fromLength: 1000 };

/** Remembers the results for the latest long texts, since the page has the documents read again at each keystroke. */
export function remembering<T>(read: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    const result = results.get(text) ?? read(text);
    if (text.length >= REMEMBERED.fromLength) results.set(text, result);
    for (const old of [...results.keys()].slice(0, -REMEMBERED.texts)) results.delete(old);
    return result;
  };
}

const joinedWords = remembering((text) => wordsOf(text).join(' '));

/** Whether the text has the phrase's words, one after the other. */
export function includesWords(text: string, phrase: string): boolean {
  const wanted = joinedWords(phrase);
  return wanted === '' ? text.includes(phrase.trim()) : ` ${joinedWords(text)} `.includes(` ${wanted} `);
}
