import { z } from 'zod';
import { MAX_TASKS, narrowCheck, plannedTask, projectPath } from './plan.js';
import { DIMENSIONS, RISKS } from './vocabulary.js';

// What each role submits. Activities validate these; workflow code sees only the digests of agent.ts.

const texts = z.array(z.string());
const words = z.string().trim().min(1, 'must not be empty');

export const intakeResult = z.object({
  outcome: z.string().describe('What will be true when the work is done'),
  scope: z.array(projectPath).describe('Paths or globs to change or create, tests included'),
  criteria: texts.describe('Statements that can be checked'),
  needs: texts.describe('Bare names of system programs that the work must run'),
  questions: z.array(z.object({ dimension: z.enum(DIMENSIONS), question: words, recommended: z.string().optional() })),
  size: z.enum(['small', 'medium', 'large']),
  title: z.string().optional().describe('The work in a few words'),
  assumptions: texts.default([]),
  risk: z.array(z.enum(RISKS)).default([]),
  check: narrowCheck,
});
export type IntakeResult = z.output<typeof intakeResult>;

export const plannerResult = z.object({ tasks: z.array(plannedTask).min(1).max(MAX_TASKS) });

export const implementerResult = z
  .object({
    status: z.enum(['completed', 'blocked', 'failed']),
    summary: words,
    files: texts.optional().describe('Every path that differs from where the task began'),
    commitSubject: z.string().optional(),
    options: z.array(words).max(8).optional().describe('If blocked on a choice: the options, best first'),
  })
  .superRefine((result, context) => {
    if (result.status !== 'completed') return;
    const missing = (field: string) => context.addIssue({ code: 'custom', path: [field], message: 'is required' });
    if (!result.files) missing('files');
    if (!result.commitSubject?.trim()) missing('commitSubject');
  });
export type ImplementerResult = z.output<typeof implementerResult>;

export const reviewResult = z.object({
  verdict: z.enum(['pass', 'fail']),
  issues: z.array(z.object({ severity: z.enum(['critical', 'major', 'minor']), description: words })),
  feedback: z.string(),
  confidence: z.enum(['low', 'medium', 'high']),
  escalate: z.boolean().optional().describe('Ask a panel to look too'),
});
export type ReviewResult = z.output<typeof reviewResult>;

export const coordinatorResult = z.object({ brief: words, files: z.array(projectPath).optional() });

export const verifierResult = z.object({
  met: z.boolean(),
  evidence: words,
  findings: z.array(z.object({ description: words, files: z.array(projectPath) })).max(50),
});
export type VerifierResult = z.output<typeof verifierResult>;
