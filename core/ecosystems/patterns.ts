/** A pattern for output in which some line starts with one of these. */
export const anyLine = (patterns: RegExp[]): RegExp =>
  new RegExp(`^(?:${patterns.map(({ source }) => source).join('|')})`, 'm');

/** A pattern for a text that one of these matches from start to end. */
export const oneOf = (patterns: RegExp[]): RegExp =>
  new RegExp(`^(?:${patterns.map(({ source }) => source).join('|')})$`);

/** A pattern for a command that starts with one of these, up to the end of a word. */
export const anyStart = (patterns: RegExp[]): RegExp =>
  new RegExp(`^(?:${patterns.map(({ source }) => source).join('|')})(?= |$)`);
