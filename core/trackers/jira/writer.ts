import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { saysTheSame } from '../../learning/likeness.js';
import type { JiraStage } from '../../ledger/tracking.js';
import { hash } from '../../system/hash.js';
import { isRefusal, TrackerError } from '../http.js';
import type { SyncContext } from '../sync-context.js';
import type { AdfSection } from './adf.js';
import { type FoundIssue, isSameName, type JiraApi, type NewIssue } from './api.js';

/** How long Jira's search may take to show a new issue. */
const SEARCH_LAG_MS = 30_000;

/** The label on every issue that Nightyard has created. */
export const OWN_LABEL = 'nightyard';

export interface WantedIssue extends NewIssue {
  /** What the issue is about. It becomes a label, by which any build on any machine finds the issue again. */
  identity: string;
  /** Whether an open issue with the same summary can be reused. If this is absent, no such issue is looked for. */
  accepts?(found: FoundIssue): boolean;
}

/** A summary without its `[Area]`. */
export const withoutArea = (summary: string): string => summary.replace(/^\[[^\]]*\]\s*/, '');

/** Makes a sync's writes to Jira. Each happens once, however often the sync is repeated. */
export class JiraWriter {
  private readonly refusals: TrackerError[] = [];

  constructor(
    readonly api: JiraApi,
    readonly sync: SyncContext,
  ) {}

  /** Does the work on one issue. If Jira refuses it, the other issues still get their turn. */
  async isolate(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!isRefusal(error) || error.facts.status === 401) throw error;
      if (error.facts.status !== 404) return void this.refusals.push(error);
      await this.api.logIn();
      await this.sync.note(`Something that the build filed in Jira is gone, so Nightyard skips it. ${error.message}`);
    }
  }

  finish(): void {
    if (this.refusals[0]) throw this.refusals[0];
  }

  keyOf(place: string): string | undefined {
    return this.sync.recall(`issue/${place}`);
  }

  taskKey(task: string): string | undefined {
    return this.keyOf(`task/${task}`);
  }

  taskKeys(): (string | undefined)[] {
    return this.sync.status.tasks.map(({ id }) => this.taskKey(id));
  }

  /** Whether the issue at a place was there before this build. */
  existedBefore(place: string): boolean {
    return this.sync.recall(`filing/${place}`) === undefined;
  }

  /** Returns the recorded issue's key. Otherwise it finds an issue by its label or its summary, or files a new one. */
  issue(place: string, wanted: () => WantedIssue | Promise<WantedIssue>): Promise<string> {
    return this.sync.once(`issue/${place}`, async () => this.findOrFile(place, await wanted()));
  }

  private async findOrFile(place: string, { identity, accepts, ...given }: WantedIssue): Promise<string> {
    const { api, sync } = this;
    const label = `${OWN_LABEL}-${hash(identity).slice(0, 10)}`;
    const issue = sync.build.maskIn(given);
    const summary = truncate(issue.summary.replace(/\s+/g, ' '), 250);
    const marked = (await api.search(`labels = "${label}"`)).find(({ labels }) => labels.includes(label));
    const found = marked ?? (accepts && (await this.findBySummary(withoutArea(summary))).find(accepts));
    if (found) return found.key;

    // Jira has no idempotency key. So after a request that may have worked, its search gets time to show the issue.
    const wait = Number(sync.recall(`filing/${place}`) ?? 0) + SEARCH_LAG_MS - Date.now();
    const unsure = `Jira may have filed "${summary}" without confirming it. Nightyard will search for it again.`;
    if (wait > 0) throw new TrackerError(unsure, { isOutage: true });
    await sync.remember(`filing/${place}`, `${Date.now()}`);
    try {
      return await api.create({ ...issue, summary, labels: [...issue.labels, OWN_LABEL, label] });
    } catch (error) {
      if (error instanceof TrackerError)
        await sync.remember(`filing/${place}`, error.facts.isUnsure ? `${Date.now()}` : '');
      throw error;
    }
  }

  /** Finds open issues, other than epics, with the same summary. Only letters and digits reach the query. */
  private async findBySummary(summary: string): Promise<FoundIssue[]> {
    const words = (summary.toLowerCase().match(/[\p{L}\p{N}]{3,40}/gu) ?? []).sort((a, b) => b.length - a.length);
    if (words.length === 0) return [];
    const found = await this.api.search(`statusCategory != Done AND summary ~ "${words.slice(0, 2).join(' ')}"`);
    const isEpic = ({ issuetype }: FoundIssue) => isSameName(issuetype.name, this.api.site.types.epic);
    return found.filter(
      (each) => !this.api.isDone(each) && !isEpic(each) && saysTheSame(withoutArea(each.summary), summary),
    );
  }

  move(key: string, stage: JiraStage): Promise<void> {
    return this.sync.onChange(`status/${key}`, stage, async () => {
      if (!(await this.api.move(key, stage)))
        await this.sync.note(`Jira's workflow has no way to "${this.api.site.statuses[stage]}" for ${key}.`);
    });
  }

  /** Adds at most one comment for each subject and build. */
  comment(key: string, subject: string, body: string | AdfSection[]): Promise<void> {
    const sections: AdfSection[] = typeof body === 'string' ? [['', body]] : body;
    const { build, stamp } = this.sync;
    return this.sync.onChange(`comment/${key}/${subject}`, true, () =>
      this.api.comment(key, `(Nightyard: ${build.id} ${stamp}, ${subject})`, build.maskIn(sections)),
    );
  }

  link(kind: 'blocks' | 'relates', from: string, to: string): Promise<void> {
    return this.isolate(() => this.sync.onChange(`link/${from}/${to}`, kind, () => this.api.link(kind, from, to)));
  }
}
