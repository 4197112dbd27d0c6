// Writes rules in Seatbelt's profile language.

/** A filter for each value, such as `(subpath "/usr")`. A rule applies if any of its filters matches. */
export const filters = (kind: string, values: string[]): string[] =>
  [...new Set(values)].map((value) => `(${kind} ${JSON.stringify(value)})`);

/** A rule that has no filter would apply to everything, so it is left out. */
export const rule = (action: string, matching: string[]): string[] =>
  matching.length > 0 ? [`(${action} ${matching.join(' ')})`] : [];
