import type { BuildContext } from '../../core/context/build-context.js';

/** Claude Code shows as many characters of a command's output, and Codex 10,000 tokens. */
export const MAX_OUTPUT = 30_000;

/**
 * How many characters of the output of a check or a hook are shown. Any tier's model may get them, and they take at most
 * about an eighth of its window, since a token is about four characters.
 */
export const outputLimit = ({ settings }: BuildContext): number =>
  Math.min(MAX_OUTPUT, ...Object.values(settings.tiers).map(({ contextWindow }) => contextWindow / 2));
