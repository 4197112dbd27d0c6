import type { Clone } from '../../core/git/clone.js';
import type { Message } from '../../core/models/conversation.js';
import { readLedgerStatus } from '../../core/reports/status.js';
import type { Proof } from '../../workflows/schemas/proof.js';
import { toUsd } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import type { Session } from '../session.js';
import { requireClone } from '../team.js';

const SPEND_POINTS = 120;
const MESSAGES_AT_ONCE = 60;
const MAX_DIFF_BYTES = 2 * 2 ** 20;

export interface SpendPoint {
  at: string;
  usd: number;
}

/** The running total, from nothing at the build's start. */
export async function readSpend(session: Session, id: string): Promise<SpendPoint[]> {
  const { createdAt } = await session.build(id);
  const points = [{ at: createdAt, spent: 0 }, ...(await session.ledger.money.history(id, SPEND_POINTS))];
  return points.map(({ at, spent }) => ({ at: at.toISOString(), usd: toUsd(spent) }));
}

export interface Excerpt {
  messages: { serial: number; message: Message }[];
  /** There are further messages in the direction that was asked for. */
  more: boolean;
}

export async function readTranscript(
  { ledger }: Session,
  id: string,
  { run, ...range }: { run: string; after?: number | undefined; before?: number | undefined },
): Promise<Excerpt> {
  const found = await ledger.content.excerpt(id, run, { ...range, limit: MESSAGES_AT_ONCE + 1 });
  const kept = range.after === undefined ? found.slice(-MESSAGES_AT_ONCE) : found.slice(0, MESSAGES_AT_ONCE);
  // A provider's raw reply is large, and is kept only to be sent back to that provider.
  const messages = kept.map(({ serial, message }) => ({
    serial,
    message: message.role === 'assistant' ? { ...message, raw: undefined } : message,
  }));
  return { messages, more: found.length > kept.length };
}

/** What the tests miss, with paths from the repository's root, as a diff has them. */
export type Gaps = Pick<Proof, 'unexercised' | 'unguarded'>;

const NO_GAPS: Gaps = { unexercised: [], unguarded: [] };

/** A proof counts lines in the commit that it proves, so a file that is different in `commit` is left out. */
async function readGaps({ ledger }: Session, id: string, clone: Clone, commit: string): Promise<Gaps> {
  const proven = (await readLedgerStatus(ledger, id)).proof && (await ledger.content.all(id, 'proof')).at(-1)?.body;
  if (!proven) return NO_GAPS;
  const different = new Set((await clone.changes(proven.commit, commit)).map(({ path }) => path));
  const { unexercised, unguarded } = proven.proof;
  return {
    unexercised: unexercised.filter((file) => !different.has(file)).map(clone.toRoot),
    unguarded: unguarded.flatMap(({ file, lines }) => (different.has(file) ? [] : { file: clone.toRoot(file), lines })),
  };
}

export interface BuildDiff extends Gaps {
  diff: string;
  /** Whether the diff was cut because it was too long. */
  cut: boolean;
  /** False for a task's latest submission, which is not on the branch. */
  landed: boolean;
}

async function taskRange({ ledger }: Session, id: string, task: string) {
  const found = (await ledger.builds.tasks(id)).find((each) => each.id === task);
  if (!found) throw new InputError(`The build ${id} has no task "${task}".`);
  if (found.commit) return { from: `${found.commit}^`, to: found.commit, landed: true };
  const candidate = (await ledger.content.all(id, 'candidate')).findLast(({ body }) => body.task === task)?.body;
  return candidate && { from: candidate.start, to: candidate.commit, landed: false };
}

export async function readChange(session: Session, id: string, task: string | undefined): Promise<BuildDiff> {
  const record = await session.build(id);
  const { base } = record.repository;
  const clone = await requireClone(session, record);
  const range = task ? await taskRange(session, id, task) : { from: base, to: record.headline.tip, landed: true };
  if (!range) return { diff: '', cut: false, landed: false, ...NO_GAPS };
  const bytes = await clone.diff(range.from, range.to, { omit: [] });
  return {
    diff: bytes.toString('utf8', 0, MAX_DIFF_BYTES),
    cut: bytes.length > MAX_DIFF_BYTES,
    landed: range.landed,
    ...(range.landed ? await readGaps(session, id, clone, range.to) : NO_GAPS),
  };
}

export type Reviews = Awaited<ReturnType<typeof readReviews>>;

export async function readReviews({ ledger: { evidence } }: Session, id: string) {
  return { reviews: await evidence.reviews(id), disputes: await evidence.disputes(id) };
}

export async function readImage({ ledger }: Session, id: string, key: string): Promise<Uint8Array<ArrayBuffer> | null> {
  const image = await ledger.content.get(id, 'image', `image/${key.replace(/^image\//, '')}`);
  return image ? new Uint8Array(Buffer.from(image, 'base64')) : null;
}
