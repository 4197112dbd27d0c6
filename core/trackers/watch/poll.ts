import type { QueueEntry } from '../../../workflows/schemas/queue.js';
import { masker, maskStrings, readSecrets, watchOwner } from '../../config/secrets.js';
import type { ListedIssue, WatchedIssue, WatchState } from '../../ledger/watches.js';
import { planQueue, readQueue } from '../../queue/plan.js';
import { readLedgerStatus } from '../../reports/status.js';
import { messageOf } from '../../system/errors.js';
import { hash } from '../../system/hash.js';
import { isRefusal, TrackerError } from '../http.js';
import { describeIssue } from './comment.js';
import { stageOf, updateItem, type WatchContext, type Workflows } from './items.js';
import { openSource } from './open.js';
import type { IssueComment, LabelSource } from './source.js';

/** An issue's history can lag behind the list, so after each change it is read in this many polls. */
const READS = 2;
/** GitHub allows 80 new comments a minute. */
const MAX_COMMENTS = 30;
const RENEW = 'If the token is at fault, run `nightyard queue watch` again with a good one.';

/** One poll of a watch. It may be cut off anywhere: each poll begins from the tracker and the ledger as they are. */
export class Poll {
  private readonly source: LabelSource;
  private readonly mask: (text: string) => string;
  private readonly state: WatchState;
  /** The tracker is down, or refuses everything, so this poll asks it no more. */
  private isCutOff = false;

  constructor(
    private readonly context: WatchContext,
    private readonly signal?: AbortSignal,
  ) {
    const { home, watch } = context;
    const secrets = readSecrets(home, watchOwner(watch.id));
    this.source = openSource(watch.source, secrets, signal);
    this.mask = masker(secrets);
    this.state = { pages: watch.state.pages };
  }

  async run(workflows: Workflows): Promise<void> {
    const { ledger, watch } = this.context;
    if ((watch.state.notBefore ?? 0) > Date.now()) return;
    const issues = new Map((await ledger.watches.issues(watch.id)).map((issue) => [issue.key, issue]));
    await this.ask(() => this.readChanges(issues), 'all');

    const labelledAt = ({ history }: WatchedIssue) => Date.parse(history.labelling?.at ?? '') || 0;
    const inOrder = [...issues.values()].sort((a, b) => labelledAt(a) - labelledAt(b));
    for (const issue of inOrder) await updateItem({ ...this.context, ...workflows }, issue);
    // What kept the polls from working has probably kept items from starting too.
    if (watch.state.problem && !this.state.problem)
      for (const { item, heldFor } of inOrder) if (item && !heldFor) await ledger.queue.setHold(item, null, null);
    await this.updateComments(inOrder);
    await ledger.watches.setState(watch.id, { ...this.state, polledAt: new Date().toISOString() });
  }

  /** Notes a failure as the watch's problem. A refusal about one issue does not keep the others from their turn. */
  private async ask(work: () => Promise<void>, about: 'all' | 'one'): Promise<boolean> {
    if (this.isCutOff) return false;
    try {
      await work();
      return true;
    } catch (error) {
      this.signal?.throwIfAborted();
      if (this.context.ledger.isOutage(error)) throw error;
      const { pauseMs } = error instanceof TrackerError ? error.facts : {};
      if (pauseMs) this.state.notBefore = Date.now() + pauseMs;
      const advice = isRefusal(error, 401, 403, 404) ? RENEW : 'It is tried again by itself.';
      this.state.problem ??= `${this.mask(messageOf(error))} ${advice}`;
      this.isCutOff = about === 'all' || !isRefusal(error) || error.facts.status === 401;
      return false;
    }
  }

  private async readChanges(issues: Map<string, WatchedIssue>): Promise<void> {
    const { ledger, watch } = this.context;
    const { issues: listed, pages } = await this.source.list(this.state.pages ?? []);
    this.state.pages = pages;
    const versions = new Map<string, ListedIssue['version'] | null>([...issues.keys()].map((key) => [key, null]));
    for (const { key, version } of listed) versions.set(key, version);
    for (const [key, version] of versions) {
      const known = issues.get(key);
      const times = known?.read.version === version ? known.read.times : 0;
      // An issue that the list lacks although it has the label is read until the two agree.
      if (times >= READS && (version !== null || known?.history.state !== 'labelled')) continue;
      await this.ask(async () => {
        const found = maskStrings(await this.source.history(key), this.mask);
        const issue = { item: null, ...known, key, history: found, read: { version, times: times + 1 } };
        await ledger.watches.putIssue(watch.id, issue);
        issues.set(key, issue);
      }, 'one');
    }
  }

  private async updateComments(issues: WatchedIssue[]): Promise<void> {
    const { ledger, watch } = this.context;
    const { entries } = planQueue(await readQueue(ledger));
    let written = 0;
    for (const issue of issues) {
      const { key, item, history, read } = issue;
      // The stage is read first, so that an issue is forgotten only when its comment tells how its item ended.
      const isOver = item === null || (await stageOf(ledger, item)) === 'over';
      const comment = history.state === 'deleted' ? undefined : await this.commentOn(issue, entries);
      const shown = comment && hash(JSON.stringify(comment));
      if (comment && shown !== issue.shown) {
        if (++written > MAX_COMMENTS || !(await this.show(issue, comment))) continue;
        await ledger.watches.putIssue(watch.id, { ...issue, shown });
      }
      // The questions of a cancelled build are kept for as long as the label may come back.
      const isKept = history.state === 'labelled' || (history.state === 'unlabelled' && issue.questions?.length);
      if (isOver && read.version === null && !isKept) await ledger.watches.removeIssue(watch.id, key);
    }
  }

  /** An issue that has never had an item gets no comment, so a stranger cannot make us write one. */
  private async commentOn(issue: WatchedIssue, entries: QueueEntry[]): Promise<IssueComment | undefined> {
    const { ledger, watch } = this.context;
    const { item } = issue;
    if (item === null) return undefined;
    const status = (await ledger.builds.find(item)) && (await readLedgerStatus(ledger, item));
    const comment = describeIssue(
      issue,
      entries.find(({ id }) => id === item),
      status,
    );
    return maskStrings(comment, (text) => this.mask(text).replaceAll(watch.repo, watch.source.name));
  }

  /** Two polls can overlap after a crash, and both would find that the issue has no comment yet. */
  private show({ key, history }: WatchedIssue, comment: IssueComment): Promise<boolean> {
    const { watches } = this.context.ledger;
    return this.ask(() => watches.alone(history.url, () => this.source.show(key, comment)), 'one');
  }

  /** Says on the issues of these items that nothing will update their comments. Returns what went wrong, if anything did. */
  async sayUnwatched(issues: WatchedIssue[]): Promise<string | undefined> {
    for (const issue of issues) {
      const comment = await this.commentOn({ ...issue, calledOff: 'The label is no longer watched.' }, []);
      if (!comment) continue;
      const isWithdrawn = !(await this.context.ledger.builds.find(issue.item ?? ''));
      const note = 'The build goes on, but the label is no longer watched, so this comment may fall behind.';
      const paragraphs = isWithdrawn ? comment.paragraphs.slice(0, 1) : [...comment.paragraphs, note];
      await this.show(issue, { ...comment, paragraphs });
    }
    return this.state.problem;
  }
}
