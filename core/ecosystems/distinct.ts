import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import { firstBy } from '../system/collections.js';

/** Leaves out each answer whose setup and checks are the same commands as those of an earlier one. */
export const distinctAnswers = (answers: ProjectCommands[]): ProjectCommands[] =>
  firstBy(answers, ({ setup, checks }) => JSON.stringify([setup, checks], ['command']));
