export const MAX_ASKS = 3;

/** A question or an option without what makes no difference: case, articles, spacing and the marks around words. */
export const normalizeQuestion = (text: string): string =>
  text
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replace(/^["'`(]+|["'`).,;:?!]+$/g, ''))
    .filter((word) => word && !['an', 'the'].includes(word))
    .join(' ');

export const isReviewer = (party = ''): boolean =>
  /(?<![\w-])(review(ers?)?|panel(ists?)?)(?![\w-])/i.test(party) && !/implementer/i.test(party);
