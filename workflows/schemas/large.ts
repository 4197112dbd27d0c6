import type { Finding } from './task-summary.js';
import type { Ref, Severity } from './vocabulary.js';

/** What one researcher studies. */
export type ResearchSubject =
  { kind: 'repository' } | { kind: 'attachments'; names: string[] } | { kind: 'server'; name: string };

/** A command that prints a number, and the threshold that the number must not pass. */
export interface Target {
  name: string;
  command: string;
  direction: 'atMost' | 'atLeast';
  threshold: number;
  description?: string | undefined;
  files: string[];
}

/** Each target's number, by the target's name. It is null if the command gave no number. */
export type Readings = Record<string, number | null>;

/** What has been spent on one target. `flat` counts the latest rounds that gained nothing. */
export interface Effort {
  rounds: number;
  flat: number;
}

export const AREAS = ['engineering', 'security', 'operations', 'accessibility', 'design'] as const;
export type Area = (typeof AREAS)[number];

/** Where a finding arose, and so where it is fixed. */
export type FindingRoute = 'task' | 'architecture' | 'brief';

export type LaunchFinding = Finding & { id: string; severity: Severity; route: FindingRoute };

export interface LaunchOutcome {
  findings: LaunchFinding[];
  /** The decisions with a revisit condition that was found true. */
  triggered: string[];
  /** How many features do not work. */
  broken?: number;
}

export type Readiness = 'ready' | 'needs work' | 'blocked';

/** The part of the state that only a large build has. */
export interface LargeState {
  /** The plans whose tasks are in the graph. */
  plans: Ref[];
  /** The launch findings that the design must address; with none, it follows a person's note. Cleared by the next plan. */
  rework?: { from: 'brief' | 'architecture'; findings: Ref[] };
  measured?: { tip: string; readings: Readings };
  efforts: Record<string, Effort>;
  /** The target of the round that is under way. */
  trying?: string;
  /** The targets that were given up, as sentences. */
  missed: string[];
  launchRounds: number;
}
