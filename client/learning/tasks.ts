import { itemOf, openItems } from '../../core/learning/items.js';
import type { BuildPurpose, Item } from '../../workflows/schemas/learning.js';
import { InputError } from '../errors.js';
import { didYouMean } from '../input/nearest.js';
import type { StartOptions } from '../options.js';
import { isNightyard, prepareSelfChange } from '../self-review/itself.js';
import { startBuild } from '../start/start.js';
import { RepositoryRecords } from './repository.js';

const MAX_TEXT = 50_000;

function checked(text: string, what: string): string {
  if (!text.trim()) throw new InputError(`The ${what} is empty. Say it in a few words.`);
  if (text.length > MAX_TEXT) throw new InputError(`The ${what} is over the limit of ${MAX_TEXT} characters.`);
  return text.trim();
}

/** The open work of one repository. */
export class Tasks extends RepositoryRecords {
  async list({ includeProposals = false, closed = false } = {}): Promise<Item[]> {
    const { repository, ledger } = await this.open();
    const items = closed ? await ledger.items.closed(repository) : await openItems(ledger, repository);
    return items.filter(({ kind }) => includeProposals || kind !== 'proposal');
  }

  /** Adds an item. The same text gives the same item, which is reopened if it was closed. */
  async add(text: string): Promise<Item> {
    const item = itemOf('backlog', checked(text, 'task'));
    const { repository, ledger } = await this.open();
    if (!(await ledger.items.add(repository, item))) await ledger.items.reopen(repository, item.id);
    return item;
  }

  private async find(id: string): Promise<Item> {
    const open = await this.list({ includeProposals: true });
    const item = open.find((each) => each.id === id);
    if (item?.kind === 'in-flight' || item?.kind === 'queued')
      throw new InputError(`${id} is part of the build ${item.build}, which has not ended. Follow or cancel that.`);
    if (item) return item;
    const { closed } = (await this.list({ includeProposals: true, closed: true })).find((each) => each.id === id) ?? {};
    if (closed) throw new InputError(`${id} is closed: ${closed.reason}`);
    const ids = open.map((each) => each.id);
    throw new InputError(
      `This repository has no open item "${id}".${didYouMean(id, ids)} \`nightyard tasks\` lists them.`,
    );
  }

  async close(id: string, reason: string): Promise<Item> {
    const closed = { at: new Date().toISOString(), reason: checked(reason, 'reason') };
    const [item, { repository, ledger }] = [await this.find(id), await this.open()];
    await ledger.items.close(repository, item, closed.reason);
    return { ...item, closed };
  }

  /** Builds an item, which is closed once that build is delivered. A goal adds to what the item says. */
  async build(id: string, options: StartOptions): Promise<{ id: string; attached: boolean }> {
    const begun = options.id && (await (await this.open()).ledger.content.get(options.id, 'errand', 'errand'));
    if (options.id && begun && begun.kind === 'item' && begun.item === id)
      return startBuild(this.context, { ...options, goal: undefined });
    const request = await this.requestFor(id, options);
    return startBuild(this.context, request.options, { purpose: request.purpose });
  }

  /** What a build of an item is started with. The queue uses this, and it is not part of the public API. */
  async requestFor(id: string, options: StartOptions): Promise<{ options: StartOptions; purpose: BuildPurpose }> {
    if (options.plan !== undefined) throw new InputError('--task and --plan both say what to build. Give one.');
    if (options.issue !== undefined) throw new InputError('--task and --issue both say what to build. Give one.');
    const { detail, files, proposal } = await this.find(id);
    if (proposal?.state === 'undone' && !options.goal?.trim())
      throw new InputError(`${id} has failed before: ${proposal.failure}\nGive your diagnosis as the goal.`);
    const { repository } = await this.open();
    const ofItself = proposal !== undefined && isNightyard(repository);
    if (ofItself) await prepareSelfChange(this.context.installation, repository, `${id}-${Date.now()}`);
    const goal = [detail, files.length > 0 && `Files: ${files.join(', ')}`, options.goal].filter(Boolean).join('\n\n');
    const purpose = { kind: 'item', item: id, ofItself } as const;
    return { options: { ...options, goal, ...(ofItself && { parallel: 1 }) }, purpose };
  }
}
