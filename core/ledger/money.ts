import type { AgentRef } from '../../workflows/schemas/agent.js';
import type { Spending } from '../../workflows/schemas/status.js';
import type { Nanos } from '../../workflows/schemas/vocabulary.js';
import type { Price } from '../config/settings.js';
import type { Usage } from '../models/conversation.js';

export interface CallStart {
  build: string;
  step: string;
  /** How often a person has had the step tried again. */
  round: number;
  agent: AgentRef;
  model: string;
  price: Price;
  accounts: string[];
}

export interface Headroom {
  /** What the tightest account has left, with open reservations taken off. */
  free: Nanos;
  /** Whether any reservation is still open. */
  busy: boolean;
  cap: Nanos;
  /** Set if the daily cap is the tightest: when the day ends. */
  dayEndsAt?: Date;
}

export type CallEnd =
  | { state: 'settled'; cost: Nanos; usage: Usage }
  | { state: 'released' | 'unconfirmed'; problem: string; lost?: boolean };

export interface CallRecord {
  id: number;
  step: string;
  round: number;
  run: string;
  role: string;
  task: string | null;
  model: string;
  state: 'reserved' | CallEnd['state'];
  amount: Nanos;
  outputLimit: number;
  price: Price;
  usage: Usage;
  problem: string | null;
  /** The call was sent, and no whole reply came back. */
  lost: boolean;
  startedAt: Date;
  endedAt: Date | null;
}

/** A call's problem is worded as what the build then waits for. */
export const CUT_OFF = 'another try of a call that was cut off';

export const accountOf = (build: string): string => `build/${build}`;

/** The accounts that a build's calls are charged to. A round also spends from the build that it follows. */
export const accountsOf = ({ id, follows }: { id: string; follows?: string }): string[] =>
  [id, ...(follows ? [follows] : [])].map(accountOf);

export interface MoneyStore {
  /** Locks the accounts, lets `size` choose what to reserve from what they have left, and reserves it. */
  reserve(
    call: CallStart,
    size: (headroom: Headroom) => { amount: Nanos; outputLimit: number } | null,
  ): Promise<{ room: Headroom; reserved?: { id: number; outputLimit: number } }>;
  /** Ends a call in flight. A reply that comes late may still settle one that was given up as unconfirmed. */
  end(call: number, end: CallEnd): Promise<void>;
  /** Turns the open reservations of a step, or of the whole build, into unconfirmed spend. */
  abandon(build: string, step?: string): Promise<void>;
  balance(account: string): Promise<{ spent: Nanos; cap: Nanos }>;
  /** The daily cap, and the settled and unconfirmed spend of all builds since 00:00 UTC. */
  today(): Promise<{ spent: Nanos; cap: Nanos | null }>;
  setDailyCap(cap: Nanos | null): Promise<void>;
  spending(build: string): Promise<Spending>;
  /** Settled and unconfirmed spend. The task is null for the roles that work for the whole build. */
  byTask(build: string): Promise<{ task: string | null; spent: Nanos }[]>;
  /** The running total of that spend, oldest first, thinned to at most `points`. */
  history(build: string, points: number): Promise<{ at: Date; spent: Nanos }[]>;
  calls(build: string, step?: string): Promise<CallRecord[]>;
  /** The problem with the latest try of any step that is unfinished and has had no reply since, and when such tries began. */
  pendingProblem(build: string): Promise<{ problem: string; since: Date } | undefined>;
}
