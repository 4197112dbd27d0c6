export type { DecisionRecord } from '../activities/ledger/store.js';
export type { Plan } from '../workflows/schemas/plan.js';
export type { BudgetStatus, CardStatus, Status, TaskStatus } from '../workflows/schemas/status.js';
export type { Diagnosis } from './doctor.js';
export { InputError } from './errors.js';
export { Nightyard, type NightyardOptions, type StackInfo, type Update } from './nightyard.js';
export type { AnswerOptions, MendOptions, StartOptions } from './options.js';
export type { BuildLog } from './records.js';
export type { Refs } from './refs.js';
