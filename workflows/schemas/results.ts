import { z } from 'zod';
import type { Trait } from './agent.js';
import { attestation, decisionDraft, source, words } from './evidence.js';
import { changesBehaviour, designedTask, MAX_TASKS, narrowCheck, plannedTask, projectPath } from './plan.js';
import { DIMENSIONS, RISKS } from './vocabulary.js';

// What each role submits. Activities validate these; workflow code sees only the `RoleOutcomes` of agent.ts.

const texts = z.array(z.string());

const bugs = texts
  .max(10)
  .optional()
  .describe(
    'Bugs outside the task, which you leave alone. Each is its symptom, then lines "Steps:", "Files:", "Errors:", "Affects users: yes|no", "Blocks: yes|no"',
  );

/** Its prompt says what the fields mean. */
export const intakeResult = z.object({
  outcome: z.string(),
  scope: z.array(projectPath),
  criteria: texts,
  needs: texts,
  questions: z.array(z.object({ dimension: z.enum(DIMENSIONS), question: words, recommended: z.string().optional() })),
  size: z.enum(['small', 'medium', 'large']),
  title: z.string().optional().describe('The work in a few words'),
  notes: z.string().optional(),
  assumptions: texts.default([]),
  risk: z.array(z.enum(RISKS)).default([]),
  check: narrowCheck,
  changesBehaviour,
});
export type IntakeResult = z.output<typeof intakeResult>;

export const plannerResult = z.object({ tasks: z.array(plannedTask).min(1).max(MAX_TASKS) });

/** After a launch review the revised documents may call for no task at all. */
export const designedPlan = z.object({
  tasks: z.array(designedTask).max(MAX_TASKS),
  alreadyBuilt: texts.default([]).describe('Features that need no task, since the repository has them'),
});

export const researcherResult = z.object({
  findings: z.array(z.object({ finding: words.max(2000), sources: z.array(source).min(1).max(5) })).max(30),
});
export type ResearcherResult = z.output<typeof researcherResult>;

export const authorResult = z.object({ decisions: z.array(decisionDraft).max(5).default([]).describe('At most 5') });

const subtask = plannedTask.pick({
  id: true,
  title: true,
  brief: true,
  files: true,
  acceptance: true,
  dependsOn: true,
  changesBehaviour: true,
});

const implementerFields = z.object({
  status: z.enum(['completed', 'blocked', 'failed', 'split']),
  summary: words,
  files: texts.optional().describe('Every path that differs from where the task began'),
  commitSubject: z.string().optional(),
  reply: z.string().optional().describe('To a reviewer'),
  options: z.array(words).max(8).optional().describe('If blocked on a choice: the options, best first'),
  against: z.string().optional().describe("If one of them is another agent's choice: whose"),
  tests: z
    .array(z.object({ criterion: z.number(), names: z.array(words) }))
    .optional()
    .describe('By criterion number, the tests that show it'),
  retire: z
    .array(z.object({ test: words, reason: words }))
    .optional()
    .describe('Tests that must stop running'),
  untestable: z.string().trim().optional().describe('Only if asked for a test: why none can show the change'),
  bugs,
  subtasks: z.array(subtask).max(8).optional(),
  departures: z.array(decisionDraft).max(5).optional(),
  attestations: z.array(attestation).optional(),
  auditResponse: z.string().optional().describe('Only after an audit'),
  answers: z.array(z.object({ item: z.number(), text: words })).optional(),
});
export type ImplementerResult = z.output<typeof implementerFields>;

const FIELD_OF = {
  splits: 'subtasks',
  planned: 'departures',
  attests: 'attestations',
  audited: 'auditResponse',
  answers: 'answers',
} as const;

/** Every request carries the schema, so it has only the fields that this implementer can use. */
export function implementerResult(traits: Trait[]): z.ZodType<ImplementerResult> {
  const unused = Object.entries(FIELD_OF).filter(([trait]) => !traits.includes(trait as Trait));
  const { status } = implementerFields.shape;
  return implementerFields
    .extend({ status: traits.includes('splits') ? status : status.exclude(['split']) })
    .omit(Object.fromEntries(unused.map(([, field]) => [field, true])) as { subtasks: true })
    .superRefine((result, context) => {
      if (result.status !== 'completed') return;
      const missing = (field: string) => context.addIssue({ code: 'custom', path: [field], message: 'is required' });
      if (!result.files) missing('files');
      if (!result.commitSubject?.trim()) missing('commitSubject');
    });
}

export const evaluatorResult = z.object({
  option: z.number().optional().describe('Its number. Leave it out if the sources do not settle the question'),
  reason: words.max(2000),
  sources: z.array(source).max(8).default([]),
});

export const cleanerResult = z.object({ summary: words });

export const criticResult = z.object({ warnings: z.array(words.max(1000)).max(10) });

export const auditorResult = z.object({ verdict: z.enum(['approve', 'rethink', 'new-approach']), advice: words });

export const reviewResult = z.object({
  verdict: z.enum(['pass', 'fail']),
  issues: z.array(z.object({ severity: z.enum(['critical', 'major', 'minor']), description: words })),
  feedback: z.string(),
  confidence: z.enum(['low', 'medium', 'high']),
  escalate: z.boolean().optional().describe('Ask a panel to look too'),
  bugs,
});
export type ReviewResult = z.output<typeof reviewResult>;

export const coordinatorResult = z.object({ brief: words, files: z.array(projectPath).optional() });

export const verifierResult = z.object({
  met: z.boolean(),
  evidence: words,
  findings: z.array(z.object({ description: words, files: z.array(projectPath) })).max(50),
  bugs,
});
export type VerifierResult = z.output<typeof verifierResult>;

const provenFinding = z.object({
  feature: words.describe('Its name in the product brief, or "all"'),
  description: words,
  files: z.array(projectPath).min(1).describe('The target: what must change'),
  evidence: z.array(source).min(1).max(5),
});

export const provenVerifierResult = verifierResult.extend({ findings: z.array(provenFinding).max(50) });

export const judgeResult = z.object({
  summary: words.describe('What you ran or read, and what you saw'),
  findings: z
    .array(
      provenFinding.extend({
        severity: z.enum(['critical', 'major', 'minor']),
        kind: z.enum(['code', 'architecture', 'product']),
        related_decision_id: z.string().optional().describe('The decision that it follows from, if any'),
      }),
    )
    .max(20),
});
export type JudgeResult = z.output<typeof judgeResult>;

export const realityResult = judgeResult.extend({
  features: z.array(z.object({ feature: words, works: z.boolean() })),
  conditions: z
    .array(
      z.object({
        condition: words.describe('Its id'),
        triggered: z.boolean(),
        reason: words,
        evidence: z.array(source).max(5).default([]).describe('Required if triggered'),
      }),
    )
    .default([]),
});
export type RealityResult = z.output<typeof realityResult>;
