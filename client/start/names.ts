import { randomInt } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import { slugOf, truncate } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { megabytes } from '../input/text.js';

export const MAX_GOAL_BYTES = 2 ** 20;

export function checkGoal(given: string | undefined): string | undefined {
  const goal = given && stripVTControlCharacters(given).replace(/\r\n?/g, '\n').trim();
  if (goal === '') throw new InputError('The goal is empty. Say what should be built.');
  if (goal && Buffer.byteLength(goal) > MAX_GOAL_BYTES)
    throw new InputError(
      `The goal is over the limit of ${megabytes(MAX_GOAL_BYTES)}. Commit the long part as a file, and name that in the goal.`,
    );
  return goal;
}

export function checkId(id: string): string {
  if (/^[A-Za-z0-9][\w.-]{0,99}$/.test(id) && !/\.\.|\.$|\.lock$/.test(id)) return id;
  throw new InputError(
    `--id "${truncate(id, 120)}" cannot name a branch. Use up to 100 letters, digits, "-", "_" or ".", starting with a letter or digit.`,
  );
}

export const newId = (goal: string): string => `${slugOf(goal)}-${randomInt(36 ** 3, 36 ** 4).toString(36)}`;
