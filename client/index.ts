export type { Stats } from '../core/learning/stats.js';
export type { DecisionRecord } from '../core/ledger/decisions.js';
export type { Item, Lesson } from '../workflows/schemas/learning.js';
export type { Plan } from '../workflows/schemas/plan.js';
export type { BudgetStatus, CardStatus, Status, TaskStatus } from '../workflows/schemas/status.js';
export type { PullRequest, TrackerStatus } from '../workflows/schemas/tracking.js';
export { DesignContext, type DesignOptions } from './design/context.js';
export type { Diagnosis } from './doctor.js';
export { InputError } from './errors.js';
export type { LessonOptions, Lessons, ListedLesson } from './learning/lessons.js';
export type { Tasks } from './learning/tasks.js';
export { Nightyard, type NightyardOptions, type StackInfo } from './nightyard.js';
// `MendOptions` is the name under which release 0.1.0 exported `FixOptions`.
export type { AnswerOptions, FixOptions, FixOptions as MendOptions, StartOptions } from './options.js';
export type { BuildLog, LogEntry } from './records.js';
export type { Refs } from './refs.js';
export type { SelfReviewOptions, SelfReviewStatus, SelfReviews } from './self-review/index.js';
export type { DailyCap } from './team.js';
export type { Update } from './watch.js';
