import { z } from 'zod';

// What one role hands another as fact. Activities check each against the thing that it names.

export const words = z.string().trim().min(1, 'must not be empty');

export const source = z.object({
  file: words,
  line: z.number().optional(),
  quote: words
    .min(4, 'is too short to be a quote')
    .max(800, 'is too long: quote the sentence that matters, and give a ref for the rest'),
});
export type Source = z.output<typeof source>;

export const requirement = source.extend({
  kind: z.enum(['wireframe', 'component', 'api', 'error-state', 'business-rule', 'other']),
});

export const reference = z
  .object({
    ref: words.describe('Such as architecture.md#backend/api'),
    use: z.enum(['primary', 'conditional']),
    when: z.string().optional().describe('If conditional: when to read it'),
  })
  .refine(({ use, when }) => use === 'primary' || when?.trim(), 'a conditional ref needs "when"');
export type Reference = z.output<typeof reference>;

/** The values that code can check against a diff. Tone and empty states are in free words. */
const VALUES: Record<string, [RegExp, string]> = {
  placement: [/^(before|after|inside) \S/, '"before X", "after X" or "inside X"'],
  prominence: [/^(primary|secondary|tertiary)$/, 'primary, secondary or tertiary'],
  weight: [/^(heavy|normal|light)$/, 'heavy, normal or light'],
};

export const fixedPoint = z
  .object({
    aspect: z.enum(['placement', 'prominence', 'weight', 'tone', 'empty-state']),
    element: words.describe('What it is about, such as: the Save button'),
    value: words.describe(
      'placement: "before X", "after X" or "inside X", where X is a tag, an id or text that will be in the markup. prominence: primary, secondary or tertiary. weight: heavy, normal or light. Otherwise free words',
    ),
    essential: z.boolean().optional().describe('Only if the user called it so'),
  })
  .superRefine(({ aspect, value }, context) => {
    const [form, expected] = VALUES[aspect] ?? [/./];
    if (!form.test(value)) context.addIssue({ code: 'custom', path: ['value'], message: `must be ${expected}` });
  });
export type FixedPoint = z.output<typeof fixedPoint>;

export const attestation = z.object({
  point: z.number().describe('Its number'),
  kept: z.boolean().describe('Whether you built it as fixed'),
  file: words,
  element: words.describe("Text from the element's markup that occurs once in that file"),
});
export type Attestation = z.output<typeof attestation>;

export const sentencesOf = (text: string): string[] =>
  text
    .trim()
    .split(/(?<=[.!?]["')]?)(?<!\b(?:e\.g|i\.e|vs|etc|approx)\.)\s+(?=[\p{Lu}`"(])/u)
    .filter(Boolean);

const upTo = (sentences: number) =>
  words
    .max(600)
    .refine(
      (text) => sentencesOf(text).length <= sentences,
      `must be ${sentences === 1 ? 'one sentence' : `at most ${sentences} sentences`}`,
    );

export const decisionDraft = z.object({
  decision: words.max(300).describe('What had to be decided'),
  chosen_approach: words.max(1000),
  rejected_alternatives: z
    .array(
      z.object({
        approach: words.max(300),
        reason: upTo(2).describe('At most two sentences'),
        revisit_criterion: upTo(1).describe('One sentence: the observable condition under which it would become right'),
      }),
    )
    .max(3, 'must hold at most 3 alternatives')
    .describe('At most 3'),
  ref: words.describe('The section that it concerns, such as architecture.md#backend/persistence'),
  supersedes: z.string().optional().describe('The id of the decision that it replaces, if any'),
});
export type DecisionDraft = z.output<typeof decisionDraft>;
