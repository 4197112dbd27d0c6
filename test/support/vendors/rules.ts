import { createHash } from 'node:crypto';

export const reported = (where) => `Reported in ${where}`;

export const digest = (...values) => createHash('sha256').update(JSON.stringify(values)).digest('hex').slice(0, 16);

export const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

export const textOf = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');

export const unknownField = (object, known) => Object.keys(object).find((name) => !known.split(' ').includes(name));

/** Refuses a top-level field that is not among the `known`, which are separated by spaces. */
export const onlyFields = (source, known, complaint, example = 'made_up') => ({
  name: 'an unknown field',
  source,
  refuses(body) {
    const field = unknownField(body, known);
    return field && complaint(field);
  },
  example: (body) => Object.assign(body, { [example]: false }),
});
