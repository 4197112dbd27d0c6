import { z } from 'zod';
import { fixedPoint, reference, requirement, words } from './evidence.js';
import { surface } from './surface.js';
import { RISKS, TIERS } from './vocabulary.js';

export const MAX_TASKS = 1000;

/** A path or glob inside the project, without a leading `./`. */
export const projectPath = words
  .max(500)
  .transform((path) => path.replace(/^(\.\/)+(?=.)/, ''))
  .refine((path) => !path.startsWith('/'), 'must be relative to the project, not absolute')
  .refine((path) => !path.startsWith('!'), 'must name what is included; negated patterns are not supported');

export const narrowCheck = z
  .string()
  .trim()
  .optional()
  .describe('Only if the full checks are slow: a command that tests just this work');

export const changesBehaviour = z
  .boolean()
  .optional()
  .describe(
    'True if a test could tell the result from the code as it is; false for refactoring, documents or tests alone',
  );

const taskFields = {
  id: z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$/, 'must be 1 to 40 letters, digits, "-" or "_"'),
  title: words,
  brief: words.describe('All that an engineer who has seen nothing else needs'),
  files: z.array(projectPath).min(1, 'must name at least one path').describe('Paths or globs that it may change'),
  acceptance: z.array(words).min(1, 'must hold at least one criterion'),
  dependsOn: z.array(z.string()).default([]),
  tier: z.enum(TIERS).default('standard'),
  risk: z.array(z.enum(RISKS)).default([]),
  check: narrowCheck,
  changesBehaviour,
};

const surfaces = z.array(surface).max(20).optional();

export const plannedTask = z.object({
  ...taskFields,
  surfaces: surfaces.describe('Only for a task that changes a user interface'),
  copyOnly: z.boolean().optional().describe('It changes the wording of an interface, and nothing else of it'),
});

/** A large build's task, which is tied to the plan documents. */
export const designedTask = plannedTask.extend({
  features: z.array(words).default([]).describe('The features of the product brief that it builds'),
  endpoints: z.array(words).default([]).describe('The endpoints that it builds, such as "POST /orders"'),
  quotes: z.array(requirement).max(30).default([]),
  refs: z.array(reference).max(20).default([]),
  fixed: z
    .array(
      fixedPoint.safeExtend({ userSaid: z.string().optional().describe('If essential: their words, from the goal') }),
    )
    .max(20)
    .default([]),
});
export type DesignedTask = z.output<typeof designedTask>;
export type PlannedTask = z.output<typeof plannedTask> & Partial<DesignedTask>;

/** A plan that a person wrote. Unlike a model's, it may hold no unknown key: that is likely a typing error. */
export const plan = z.strictObject({
  goal: z.string().optional(),
  tasks: z
    .array(z.strictObject({ ...taskFields, surfaces, fixed: z.array(fixedPoint.strict()).max(20).optional() }))
    .min(1, 'must hold at least one task')
    .max(MAX_TASKS),
});
export type Plan = z.input<typeof plan>;
