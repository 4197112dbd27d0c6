import { digest } from './rules.js';

// Claude's signed thinking, which Anthropic and OpenRouter both serve.

export const PRESERVED_THINKING = 'platform.claude.com/docs/build-with-claude/preserved-thinking';

/** A signature binds the thinking to its model, and to the tools and turns that came before it. */
export const sign = (model, thinking, tools, turns) => [model, digest(thinking), digest(tools, turns)].join(' ');

/** What is wrong with a block that has been sent back. One from another model is dropped without an error. */
export function faultOf({ thinking, signature }, model, tools, turns) {
  const [author, text, prefix] = (signature ?? '').split(' ');
  if (text !== digest(thinking)) return 'changed';
  return author === model && prefix !== digest(tools, turns) ? 'moved' : null;
}

export const COMPLAINTS = {
  changed: 'Invalid `signature` in `thinking` block',
  moved: 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.',
};

export const asksForCaching = (body) => JSON.stringify(body).includes('"cache_control":');
