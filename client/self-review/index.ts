import { existsSync } from 'node:fs';
import { z } from 'zod';
import { forgetSecrets, reviewOwner, writeSecrets } from '../../core/config/secrets.js';
import { type Proposed, readProposalQueue } from '../../core/learning/proposals.js';
import type { SelfReview } from '../../core/ledger/learning.js';
import { repositoryKey } from '../../core/system/hash.js';
import { update } from '../../workflows/rules/update.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { validate } from '../input/data.js';
import { choice, count } from '../input/values.js';
import { resolveRepository } from '../learning/repository.js';
import { environmentToKeep } from '../settings/kept-environment.js';
import { homeLayer, mergeLayers, selfReviewShape } from '../settings/layers.js';
import { saveSetting } from '../settings/save.js';
import type { Builds } from './apply.js';
import { type ReviewContext, type Reviewed, review } from './review.js';
import { type Cadence, readSchedule, setSchedule } from './schedules.js';

const DEFAULTS = { light: 'daily', deep: 'weekly', autonomy: 'propose', budget: 5 } as const;
const DAYS = { light: 7, deep: 30 };
const MODES = ['light', 'deep'] as const;

type Chosen = Record<(typeof MODES)[number], Cadence> & Pick<ReviewContext, 'autonomy' | 'budget'>;
export type SelfReviewOptions = Partial<Omit<Chosen, 'budget'> & { budget: number | string }>;

export interface SelfReviewStatus extends Pick<Chosen, 'autonomy' | 'budget'> {
  repository: string;
  installed: boolean;
  schedules: { mode: (typeof MODES)[number]; cadence: Cadence; scheduleId: string; nextAt: string | null }[];
  queue: Proposed[];
  /** Newest first. */
  reviews: SelfReview[];
}

const runShape = z.object({ mode: choice(MODES), days: count(1, 3650).optional() });
const asFlags = (value: unknown) => ({ value, where: ([name]: readonly PropertyKey[]) => `--${String(name)}` });

function assertHere(repository: string): void {
  if (!existsSync(`${repository}/.git`))
    throw new InputError(
      `Self-review needs a checkout on this machine, and ${repository} is none. Name one with --repo.`,
    );
}

/** The scheduled reviews of one repository. */
export class SelfReviews {
  constructor(
    private readonly yard: Builds,
    private readonly context: ClientContext,
    private readonly repo?: string,
  ) {}

  /** An option wins over the repository's entry in the home's config.json, and that over the file's own `selfReview`. */
  private async choose(options: SelfReviewOptions = {}) {
    const given = validate(selfReviewShape, asFlags(options));
    const repository = await resolveRepository(this.context, this.repo, { mayBeGone: true });
    const home = await homeLayer(this.context.installation.home.config);
    const own = mergeLayers([given, home.repos?.[repository]?.selfReview ?? {}]);
    return { repository, own, ...(mergeLayers<Partial<Chosen>>([own, home.selfReview ?? {}, DEFAULTS]) as Chosen) };
  }

  /** Makes or changes the Schedules, and keeps this shell's keys and PATH for them. */
  async install(options: SelfReviewOptions = {}): Promise<SelfReviewStatus> {
    const { installation } = this.context;
    const { repository, own, ...chosen } = await this.choose(options);
    assertHere(repository);
    const session = await this.context.session();
    if (Object.keys(own).length > 0) await saveSetting(installation, ['repos', repository, 'selfReview'], own);
    const variables = environmentToKeep(installation);
    writeSecrets(installation.home, reviewOwner(repository), { keys: {}, masked: [], variables });
    for (const mode of MODES) await setSchedule(session, { repository, mode }, chosen[mode]);
    return this.status();
  }

  /** Removes the Schedules, and keeps the queue and the digests. */
  async uninstall(): Promise<SelfReviewStatus> {
    const { repository } = await this.choose();
    for (const mode of MODES) await setSchedule(await this.context.session(), { repository, mode }, 'disabled');
    forgetSecrets(this.context.installation.home, reviewOwner(repository));
    return this.status();
  }

  async status(): Promise<SelfReviewStatus> {
    const { repository, autonomy, budget, ...chosen } = await this.choose();
    const session = await this.context.session();
    const schedules: SelfReviewStatus['schedules'] = [];
    for (const mode of MODES) {
      const found = await readSchedule(session, { repository, mode });
      if (found) schedules.push({ mode, cadence: chosen[mode], ...found });
    }
    const queue = await readProposalQueue(session.ledger, repository);
    const reviews = await session.ledger.selfReviews.latest(repository, 5);
    return { repository, installed: schedules.length > 0, autonomy, budget, schedules, queue, reviews };
  }

  async run(
    options: Pick<SelfReviewOptions, 'autonomy' | 'budget'> & {
      mode: string;
      days?: number | string;
      dryRun?: boolean;
      id?: string;
    },
  ): Promise<Reviewed> {
    const { mode: _, days: __, dryRun = false, id: given, ...rest } = options;
    const asked = validate(runShape, asFlags(options));
    const { mode, days = DAYS[asked.mode] } = asked;
    const { repository, autonomy, budget } = await this.choose(rest);
    assertHere(repository);
    const id = given ?? `review-${mode}-${repositoryKey(repository)}-${new Date().toISOString().replace(/[:.]/g, '')}`;
    return review({ yard: this.yard, context: this.context, repository, id, mode, days, dryRun, autonomy, budget });
  }

  /** Says why a proposal failed, which lets the next deep review try it again. */
  async diagnose(id: string, diagnosis: string): Promise<Proposed> {
    if (!diagnosis.trim()) throw new InputError('The diagnosis is empty. Say why it failed, and what to do otherwise.');
    const { repository, queue } = await this.status();
    const item = queue.find((each) => each.id === id && each.proposal.state === 'undone');
    if (!item)
      throw new InputError(
        `No proposal "${id}" waits for a diagnosis. \`nightyard self-review status\` shows the queue.`,
      );
    update(item.proposal, { state: 'queued', diagnosis: diagnosis.trim() });
    await (await this.context.session()).ledger.items.update(repository, item);
    return item;
  }
}
