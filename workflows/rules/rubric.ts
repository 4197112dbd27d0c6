import type { IntakeOutcome } from '../schemas/agent.js';
import { DIMENSIONS, type Dimension } from '../schemas/vocabulary.js';

export type RubricFacts = Pick<IntakeOutcome, 'hasOutcome' | 'criteria' | 'missingPrograms' | 'questions'> & {
  paths: number;
};

export interface RubricFail {
  dimension: Dimension;
  reasons: string[];
}

/** The dimensions on which a goal is not ready to build. */
export function applyRubric(facts: RubricFacts): RubricFail[] {
  const gaps: Record<Dimension, string[]> = {
    goal: facts.hasOutcome ? [] : ['The goal does not say what should be true when the work is done.'],
    scope: facts.paths > 0 ? [] : ['It is not clear which files should change.'],
    criteria: facts.criteria > 0 ? [] : ['The goal does not say how to check the result.'],
    capabilities: facts.missingPrograms.map((program) => `The program "${program}" is not on the PATH. Install it.`),
  };
  for (const { dimension, question } of facts.questions) gaps[dimension].push(question);
  return DIMENSIONS.map((dimension) => ({ dimension, reasons: gaps[dimension] })).filter(
    ({ reasons }) => reasons.length > 0,
  );
}

export const describeFails = (fails: RubricFail[]): string =>
  fails.map(({ dimension, reasons }) => `- ${dimension}: ${reasons.join(' ')}`).join('\n');
