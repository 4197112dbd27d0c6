export type { Stats } from '../core/learning/stats.js';
export type { CommandRecord as LoggedCommand } from '../core/ledger/commands.js';
export type { DecisionRecord } from '../core/ledger/decisions.js';
export type { Item, Lesson } from '../workflows/schemas/learning.js';
export type { Morning } from '../workflows/schemas/morning.js';
export type { Plan } from '../workflows/schemas/plan.js';
export type { Level, Proof } from '../workflows/schemas/proof.js';
export type { QueueEntry, QueueSettings, WatchEntry } from '../workflows/schemas/queue.js';
export type {
  BudgetStatus,
  CardEvidence,
  CardStatus,
  OptionStatus,
  RunningCommand,
  Status,
  TaskStatus,
} from '../workflows/schemas/status.js';
export type { Following, PullRequest, TrackerStatus } from '../workflows/schemas/tracking.js';
export { DesignContext, type DesignOptions } from './design/context.js';
export type { Diagnosis } from './diagnosis.js';
export type { DoctorOptions } from './doctor.js';
export { InputError, NoReplyError } from './errors.js';
export type { GcOptions } from './gc.js';
export type { InitCommand, InitOptions, InitResult } from './init.js';
export type { LessonOptions, Lessons, ListedLesson } from './learning/lessons.js';
export type { Tasks } from './learning/tasks.js';
export type { MergeAdvice } from './merge-command.js';
export type { MorningOptions } from './morning.js';
export { Nightyard, type NightyardOptions, type StackInfo } from './nightyard.js';
// `MendOptions` is the name under which release 0.1.0 exported `FixOptions`.
export type { AnswerOptions, FixOptions, FixOptions as MendOptions, StartOptions } from './options.js';
export type { QueueOptions } from './queue/add.js';
export type { Queue, QueueChanges } from './queue/index.js';
export type { UnwatchOptions, WatchOptions } from './queue/watch.js';
export type { BuildLog, LogEntry } from './records.js';
export type { Refs } from './refs.js';
export type { SelfReviewOptions, SelfReviewStatus, SelfReviews } from './self-review/index.js';
export type { InstalledService, LoginService } from './service/index.js';
export type { DailyCap } from './team.js';
export type { VerifyOptions, VerifyResult } from './verify/verify.js';
export type { Update } from './watch.js';
