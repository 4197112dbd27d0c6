import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { saysTheSame } from '../../learning/likeness.js';
import type { JiraStage } from '../../ledger/tracking.js';
import { hash } from '../../system/hash.js';
import { isRefusal, TrackerError } from '../http.js';
import type { SyncContext } from '../sync-context.js';
import type { AdfSection } from './adf.js';
import { type Found, isSameName, type JiraApi, type NewIssue } from './api.js';

/** How long Jira's search may take to show a new issue. */
const SEARCH_LAG_MS = 30_000;

/** On every issue that Nightyard has made. */
export const OURS = 'nightyard';

export interface Wanted extends NewIssue {
  /** What the issue is of. It becomes a label, by which any build on any machine finds the issue again. */
  identity: string;
  /** Whether an open issue that says the same can stand in for it. Without this, none is looked for. */
  accepts?(found: Found): boolean;
}

/** A summary without its `[Area]`. */
export const gist = (summary: string): string => summary.replace(/^\[[^\]]*\]\s*/, '');

/** The writes to Jira that a pass can make, each of which happens once. */
export class JiraWriter {
  private readonly refusals: TrackerError[] = [];

  constructor(
    readonly api: JiraApi,
    readonly sync: SyncContext,
  ) {}

  /** Does the work on one issue. If Jira refuses it, the other issues still get their turn. */
  async apart(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!isRefusal(error) || error.facts.status === 401) throw error;
      if (error.facts.status !== 404) return void this.refusals.push(error);
      await this.api.logIn();
      await this.sync.note(`Something that Jira should have is gone, and is passed over. ${error.message}`);
    }
  }

  finish(): void {
    if (this.refusals[0]) throw this.refusals[0];
  }

  keyOf(place: string): string | undefined {
    return this.sync.recall(`issue/${place}`);
  }

  /** Whether the issue at a place was there before this build. */
  wasFound(place: string): boolean {
    return this.sync.recall(`filing/${place}`) === undefined;
  }

  /** The key of the issue at a place: the one that is known, or marked as it, or says the same; or else a new one. */
  async issue(place: string, wanted: () => Wanted | Promise<Wanted>): Promise<string> {
    return this.keyOf(place) ?? this.sync.remember(`issue/${place}`, await this.findOrFile(place, await wanted()));
  }

  private async findOrFile(place: string, { identity, accepts, ...given }: Wanted): Promise<string> {
    const { api, sync } = this;
    const label = `${OURS}-${hash(identity).slice(0, 10)}`;
    const issue = sync.build.maskIn(given);
    const summary = truncate(issue.summary.replace(/\s+/g, ' '), 250);
    const marked = (await api.search(`labels = "${label}"`)).find(({ labels }) => labels.includes(label));
    const found = marked ?? (accepts && (await this.saying(gist(summary))).find(accepts));
    if (found) return found.key;

    // Jira has no key for repeats. So after a try that may have worked, its search gets time to show the issue.
    const wait = Number(sync.recall(`filing/${place}`) ?? 0) + SEARCH_LAG_MS - Date.now();
    if (wait > 0)
      throw new TrackerError(`Jira may have filed "${summary}" without saying so. It is looked for again.`, {
        isOutage: true,
      });
    await sync.remember(`filing/${place}`, `${Date.now()}`);
    try {
      return await api.create({ ...issue, summary, labels: [...issue.labels, OURS, label] });
    } catch (error) {
      if (error instanceof TrackerError)
        await sync.remember(`filing/${place}`, error.facts.isUnsure ? `${Date.now()}` : '');
      throw error;
    }
  }

  /** The open issues, but no epics, whose summary says this. Only letters and digits reach the query. */
  private async saying(summary: string): Promise<Found[]> {
    const words = (summary.toLowerCase().match(/[\p{L}\p{N}]{3,40}/gu) ?? []).sort((a, b) => b.length - a.length);
    if (words.length === 0) return [];
    const found = await this.api.search(`statusCategory != Done AND summary ~ "${words.slice(0, 2).join(' ')}"`);
    const isEpic = ({ issuetype }: Found) => isSameName(issuetype.name, this.api.site.types.epic);
    return found.filter((each) => !this.api.isDone(each) && !isEpic(each) && saysTheSame(gist(each.summary), summary));
  }

  move(key: string, stage: JiraStage): Promise<void> {
    return this.sync.onChange(`status/${key}`, stage, async () => {
      if (!(await this.api.move(key, stage)))
        await this.sync.note(`Jira's workflow has no way to "${this.api.site.statuses[stage]}" for ${key}.`);
    });
  }

  /** One comment for each subject of each build. */
  comment(key: string, subject: string, sections: AdfSection[]): Promise<void> {
    const { build, stamp } = this.sync;
    return this.sync.onChange(`comment/${key}/${subject}`, true, () =>
      this.api.comment(key, `(Nightyard: ${build.id} ${stamp}, ${subject})`, build.maskIn(sections)),
    );
  }

  link(kind: 'blocks' | 'relates', from: string, to: string): Promise<void> {
    return this.apart(() => this.sync.onChange(`link/${from}/${to}`, kind, () => this.api.link(kind, from, to)));
  }
}
