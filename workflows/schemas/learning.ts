import { z } from 'zod';
import { words } from './evidence.js';
import { projectPath } from './plan.js';

export const CATEGORIES = [
  'pitfall',
  'convention',
  'testing',
  'tooling',
  'security',
  'performance',
  'design',
  'general',
] as const;
export const LESSON_SEVERITIES = ['low', 'medium', 'high'] as const;
export const MAX_LESSON = 600;

export const learnerResult = z.object({
  lessons: z
    .array(
      z.object({
        text: words.max(MAX_LESSON),
        category: z.enum(CATEGORIES),
        severity: z.enum(LESSON_SEVERITIES),
        event: z.number().describe('The number of the event that it comes from'),
        paths: z
          .array(projectPath)
          .max(10)
          .default([])
          .describe('Globs of the files whose tasks need it; ** if every task does'),
        tool: words.max(40).optional().describe('If it is about one program or library: its name'),
        sameAs: z.string().optional().describe('The id of a known lesson that says this already'),
      }),
    )
    .max(5),
});

export interface LessonSource {
  kind: 'review' | 'dispute' | 'note' | 'revisit' | 'person';
  build?: string;
  task?: string | undefined;
  /** The decision whose revisit condition came true. */
  decision?: string;
}

export interface LessonDraft {
  text: string;
  category: string;
  severity: (typeof LESSON_SEVERITIES)[number];
  tool: string | null;
  paths: string[];
  source: LessonSource;
}

export interface Lesson extends LessonDraft {
  /** Such as `L12`. */
  id: string;
  repository: string;
  global: boolean;
  citations: number;
  createdAt: string;
  /** `target` is the file that now holds it as a rule, or null if a person archived it. */
  archived: { at: string; target: string | null } | null;
}

/** The kinds of open item, the most urgent first. */
export const ITEM_KINDS = ['in-flight', 'queued', 'ui', 'bug', 'follow-up', 'backlog', 'proposal'] as const;

/** Something that is open for a repository. */
export interface Item {
  id: string;
  kind: (typeof ITEM_KINDS)[number];
  title: string;
  detail: string;
  files: string[];
  /** The build that it came from, or that is at work on it. */
  build?: string;
  /** `builtBy` is the build whose delivery closed it. */
  closed?: { at: string; reason: string; builtBy?: string };
  proposal?: Proposal;
}

/** What a build was started for, besides its goal. */
export type BuildPurpose =
  | { kind: 'item'; item: string; ofItself?: boolean }
  /** It was classed for `files`, and is merged only if it changed no others. */
  | { kind: 'proposal'; item: string; ofItself?: boolean; files: string[] }
  | { kind: 'lessons'; targets: Record<string, string> };

/** The classes of a proposal, the least strict first. */
export const CLASSES = ['SAFE', 'RISKY', 'DECISION'] as const;
export type ProposalClass = (typeof CLASSES)[number];

/** What a self-review keeps of an item that it has proposed. */
export interface Proposal {
  origin: 'correction' | 'sequence' | 'waste' | 'simplification' | 'audit';
  /** Of a correction: the words of the reviewer or user, by which a repeat is recognised. */
  subject?: string;
  class: ProposalClass;
  /** Why it has that class. */
  why: string;
  state: 'queued' | 'applied' | 'undone';
  /** The builds that have tried it. */
  builds: string[];
  /** The reviews that found it, and that last built it. */
  foundBy?: string;
  builtBy?: string;
  failure?: string | undefined;
  diagnosis?: string;
  /** Of a change to Nightyard itself: the two reviews, and the next deep review's audit. */
  verdicts?: { review: string; adversary: string; audit?: string };
}

export const triagerResult = z.object({
  stricter: z
    .array(z.object({ id: words, class: z.enum(CLASSES), reason: words.max(500) }))
    .describe('Only those that are not SAFE'),
});

export const simplifierResult = z.object({
  proposals: z.array(
    z.object({ change: words.max(2000), files: z.array(projectPath).min(1).max(20), structural: z.boolean() }),
  ),
  audits: z.array(z.object({ id: words, holds: z.boolean(), remark: words.max(1000) })).default([]),
});
