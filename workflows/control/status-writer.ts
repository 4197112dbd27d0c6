import { defineSearchAttributeKey } from '@temporalio/common';
import { condition, setCurrentDetails, sleep, upsertSearchAttributes } from '@temporalio/workflow';
import { catchBlocked, sharedActivities } from '../effects.js';
import type { StatusUpdate } from '../ports.js';
import type { BuildEvent, LogEvent } from '../schemas/events.js';
import { truncate } from '../schemas/vocabulary.js';
import { nudgeTrackers, trackedState } from '../track.js';
import { renderDetails } from './details.js';
import { type StatusSource, statusOf, taskStatus } from './status.js';

const PHASE = defineSearchAttributeKey('NightyardPhase', 'KEYWORD');
const STATE = defineSearchAttributeKey('NightyardState', 'KEYWORD');

/** Copies the build's state to the ledger and the Web UI: one write at a time, and only what has changed. */
export class StatusWriter {
  private events: BuildEvent[] = [];
  private wanted = 1;
  private written = 0;
  private barrier = 0;
  private writtenState = '';
  private readonly sent = new Map<string, string>();

  constructor(private readonly source: StatusSource) {}

  /** Adds a line to the build's log. */
  log(event: LogEvent): void {
    this.events.push({ ...event, key: `build/${this.source.nextNumber('event')}`, text: truncate(event.text, 4000) });
    this.markChanged();
  }

  markChanged(): void {
    this.wanted++;
  }

  /** Marks what has happened so far as something that activities act on: an answer, a cap, settings or a pause. */
  markBarrier(): void {
    this.barrier = this.wanted;
  }

  /** Resolves once the ledger holds everything up to the last barrier. Unlike `flush`, it ignores later changes. */
  async awaitBarrier(): Promise<void> {
    await condition(() => this.written >= this.barrier);
  }

  get isCurrent(): boolean {
    return this.written === this.wanted && this.writtenState === this.source.stateName;
  }

  /** Resolves once the ledger holds all that has happened so far. */
  async flush(): Promise<void> {
    const { wanted } = this;
    await condition(() => this.written >= wanted);
  }

  async run(onWritten: () => void): Promise<never> {
    for (;;) {
      await condition(() => !this.isCurrent);
      const { wanted } = this;
      const entry = this.nextUpdate();
      this.setSearchAttributes(entry);
      const { task, kind = 'status' } =
        entry.events.at(-1) ?? entry.tasks.map(({ id }) => ({ task: id, kind: 'progress' }))[0] ?? {};
      const summary = [task, kind].filter(Boolean).join(' · ');
      const write = () => catchBlocked(() => sharedActivities(this.source.buildRef, summary).record(entry));
      let spending = await write();
      // Only histories of release 0.1.0 come here: `record` now has Temporal retry it, which adds nothing to a history.
      for (; 'halt' in spending; spending = await write()) await sleep('30s', { summary: 'ledger unavailable' });
      this.source.spending = spending;
      if (this.source.state.policy.tracked && this.changed('news', trackedState(entry, this.source.state)))
        await nudgeTrackers(this.source.buildRef);
      this.written = wanted;
      this.writtenState = entry.headline.state;
      onWritten();
      setCurrentDetails(renderDetails(statusOf(this.source)));
    }
  }

  private changed(key: string, value: unknown): boolean {
    const json = JSON.stringify(value);
    const isNew = this.sent.get(key) !== json;
    this.sent.set(key, json);
    return isNew;
  }

  private nextUpdate(): StatusUpdate {
    const { id, tasks, cards, capNanos, alerts, settings } = this.source.state;
    const { state, phase, tip, verified, outcome, delivered } = statusOf(this.source);
    return {
      build: id,
      revision: this.source.nextNumber('revision'),
      headline: { state, phase, tip, verified, capNanos, alerts: [...alerts], settings, outcome, delivered },
      tasks: tasks
        .map((task, position) => ({ ...taskStatus(task), position }))
        .filter((task) => this.changed(`task ${task.id}`, task)),
      cards: cards.filter((card) => this.changed(`card ${card.id}`, card)),
      events: this.events.splice(0),
      ...(this.source.state.policy.tracked && {
        outlines: tasks.flatMap(({ id, work: progress }) =>
          progress && this.changed(`outline ${id}`, progress.outline) ? progress.outline : [],
        ),
      }),
    };
  }

  private setSearchAttributes({ headline: { phase, state } }: StatusUpdate): void {
    if (!this.source.state.policy.searchAttributes || !this.changed('search', [phase, state])) return;
    upsertSearchAttributes([
      { key: PHASE, value: phase },
      { key: STATE, value: state },
    ]);
  }
}
