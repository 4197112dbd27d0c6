import { defineSearchAttributeKey } from '@temporalio/common';
import { condition, setCurrentDetails, sleep, upsertSearchAttributes } from '@temporalio/workflow';
import { anywhere, catchTrouble } from '../effects.js';
import type { BuildEvent, JournalEntry } from '../ports.js';
import { clip } from '../schemas/vocabulary.js';
import { newsOf, nudgeTrackers } from '../track.js';
import { renderDetails } from './details.js';
import type { StatusSource } from './status.js';
import { statusOf, taskStatus } from './status.js';

const PHASE = defineSearchAttributeKey('NightyardPhase', 'KEYWORD');
const STATE = defineSearchAttributeKey('NightyardState', 'KEYWORD');

/** Copies the build's state to the ledger and the Web UI: one write at a time, and only what has changed. */
export class Journal {
  private events: BuildEvent[] = [];
  private wanted = 1;
  private written = 0;
  private binding = 0;
  private writtenState = '';
  private readonly sent = new Map<string, string>();

  constructor(private readonly run: StatusSource) {}

  /** Adds a line to the build's log. */
  note(kind: string, text: string, task?: string): void {
    this.events.push({ key: `build/${this.run.next('event')}`, kind, text: clip(text, 4000), ...(task && { task }) });
    this.touch();
  }

  touch(): void {
    this.wanted++;
  }

  /** Marks what has happened so far as something that activities act on: an answer, a cap, settings or a pause. */
  bind(): void {
    this.binding = this.wanted;
  }

  /** Resolves once activities would see all that was bound. Unlike `flush`, it does not wait for mere news. */
  async bound(): Promise<void> {
    await condition(() => this.written >= this.binding);
  }

  get isCurrent(): boolean {
    return this.written === this.wanted && this.writtenState === this.run.stateName;
  }

  /** Resolves once the ledger holds all that has happened so far. */
  async flush(): Promise<void> {
    const { wanted } = this;
    await condition(() => this.written >= wanted);
  }

  async keep(onWritten: () => void): Promise<never> {
    for (;;) {
      await condition(() => !this.isCurrent);
      const { wanted } = this;
      const entry = this.entry();
      this.show(entry);
      const { task, kind = 'status' } =
        entry.events.at(-1) ?? entry.tasks.map(({ id }) => ({ task: id, kind: 'progress' }))[0] ?? {};
      const summary = [task, kind].filter(Boolean).join(' · ');
      const write = () => catchTrouble(() => anywhere(this.run.site, summary).record(entry));
      let spending = await write();
      // No card can be shown without the ledger, so its trouble is simply waited out.
      for (; 'halt' in spending; spending = await write()) await sleep('30s', { summary: 'ledger in trouble' });
      this.run.spending = spending;
      if (this.run.state.policy.tracked && this.changed('news', newsOf(entry, this.run.state)))
        await nudgeTrackers(this.run.site);
      this.written = wanted;
      this.writtenState = entry.headline.state;
      onWritten();
      setCurrentDetails(renderDetails(statusOf(this.run)));
    }
  }

  private changed(key: string, value: unknown): boolean {
    const json = JSON.stringify(value);
    const isNew = this.sent.get(key) !== json;
    this.sent.set(key, json);
    return isNew;
  }

  private entry(): JournalEntry {
    const { id, tasks, cards, capNanos, alerts, settings } = this.run.state;
    const { state, phase, tip, verified, outcome, delivered } = statusOf(this.run);
    const ending = { ...(outcome && { outcome }), ...(delivered && { delivered }) };
    return {
      build: id,
      revision: this.run.next('revision'),
      headline: { state, phase, tip, verified, capNanos, alerts: [...alerts], settings, ...ending },
      tasks: tasks
        .map((task, position) => ({ ...taskStatus(task), position }))
        .filter((task) => this.changed(`task ${task.id}`, task)),
      cards: cards.filter((card) => this.changed(`card ${card.id}`, card)),
      events: this.events.splice(0),
      ...(this.run.state.policy.tracked && {
        outlines: tasks.flatMap(({ id, work }) =>
          work && this.changed(`outline ${id}`, work.outline) ? work.outline : [],
        ),
      }),
    };
  }

  private show({ headline: { phase, state } }: JournalEntry): void {
    if (!this.run.state.policy.searchAttributes || !this.changed('search', [phase, state])) return;
    upsertSearchAttributes([
      { key: PHASE, value: phase },
      { key: STATE, value: state },
    ]);
  }
}
