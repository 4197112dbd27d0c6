import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { asLines } from '../core/learning/decision-log.js';
import type { CommandRecord } from '../core/ledger/commands.js';
import type { Message } from '../core/models/conversation.js';
import { renderReport } from '../core/reports/report.js';
import { writeScreenshots } from '../core/reports/screenshots.js';
import { messageOf } from '../core/system/errors.js';
import type { AgentRef } from '../workflows/schemas/agent.js';
import { toUsd } from '../workflows/schemas/vocabulary.js';
import { InputError } from './errors.js';
import type { Session } from './session.js';
import { readStatus } from './status.js';
import { requireClone } from './team.js';

/** One event of a build's log. `kind` is a plain string here, because later releases add kinds. */
export interface LogEntry {
  serial: number;
  at: Date;
  key: string;
  kind: string;
  text: string;
  task?: string | undefined;
  /** The facts that `text` states, for the kinds of event that have any. */
  data?: unknown;
}

export interface BuildLog {
  events: LogEntry[];
  /** Each run of a setup command or a check, oldest first. */
  commands: CommandRecord[];
  transcripts: (AgentRef & { messages: Message[] })[];
}

export async function readLog(session: Session, id: string, task?: string): Promise<BuildLog> {
  const { content, builds } = session.ledger;
  await session.build(id);
  const known = (await builds.tasks(id)).map((each) => each.id);
  if (task !== undefined && !known.includes(task))
    throw new InputError(`The build ${id} has no task "${task}". Its tasks: ${known.join(', ') || 'none yet'}.`);
  const isWanted = (item: { task?: string | null | undefined }) => task === undefined || item.task === task;
  const transcripts: BuildLog['transcripts'] = [];
  for (const run of (await content.runs(id)).filter(isWanted)) {
    transcripts.push({ ...run, messages: (await content.transcript(id, run.id)).map(({ message }) => message) });
  }
  const commands = (await session.ledger.commands.all(id)).filter(isWanted);
  return { events: (await content.events(id)).filter(isWanted), commands, transcripts };
}

/** Renders a build's report, and writes its screenshots to the build's folder in the home. */
export const readReport = ({ ledger, installation }: Session, id: string): Promise<string> =>
  renderReport(ledger, id, { pictures: installation.home.build(id).root });

export async function readDiff(session: Session, id: string): Promise<Buffer> {
  const record = await session.build(id);
  return (await requireClone(session, record)).diff(record.repository.base, record.headline.tip);
}

/** Writes all that the ledger holds of a build. Returns the files. */
export async function exportBuild(session: Session, id: string, folder: string): Promise<string[]> {
  const { builds, content, money, evidence } = session.ledger;
  const { events, commands, transcripts } = await readLog(session, id);
  const records = {
    status: await readStatus(session, id),
    settings: await builds.settings(id),
    events,
    commands,
    cards: await builds.cards(id),
    calls: (await money.calls(id)).map(({ amount, ...call }) => ({ ...call, usd: toUsd(amount) })),
    reviews: await evidence.reviews(id),
    disputes: await evidence.disputes(id),
    checks: await evidence.checkRuns(id),
    documents: (await content.documents(id)).filter(
      ({ kind, ref }) => kind !== 'image' && !ref.startsWith('baseline/'),
    ),
    ...Object.fromEntries(transcripts.map((transcript) => [`transcripts/${transcript.id}`, transcript])),
  };
  const files = {
    'report.md': await renderReport(session.ledger, id, { pictures: '' }),
    'decisions.jsonl': asLines(await session.ledger.decisions.records(id)),
    'change.diff': await readDiff(session, id),
    ...Object.fromEntries(
      Object.entries(records).map(([name, value]) => [`${name}.json`, `${JSON.stringify(value, null, 2)}\n`]),
    ),
  };
  const earlier = join(folder, 'events.json');
  const clash = existsSync(earlier) ? undefined : Object.keys(files).find((name) => existsSync(join(folder, name)));
  if (clash) throw new InputError(`${join(folder, clash)} exists, and is not from an export. Choose another folder.`);
  try {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
  } catch (error) {
    throw new InputError(`${folder} cannot be written: ${messageOf(error)}`);
  }
  const screenshots = await writeScreenshots(session.ledger, id, folder);
  return [...Object.keys(files).map((name) => join(folder, name)), ...screenshots];
}
