import { logAnswer } from '../../core/learning/decision-log.js';
import { setPrecedentFromCard } from '../../core/learning/precedents.js';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../runtime/activity.js';

export const record: Activity<'record'> = async (build, entry) => {
  const { ledger, id, services } = build;
  // These are stored before the entry, because work that an answer releases waits only for the entry.
  for (const card of entry.cards) {
    await logAnswer(build, card);
    await setPrecedentFromCard(build, card);
  }
  for (const task of entry.outlines ?? []) await build.write('outline', `outline/${task.id}`, task);
  if (hasEnded(entry.headline.state)) {
    await ledger.money.abandon(id);
    // Large workspaces take a while to remove, and the end does not wait for that. The worker's sweep makes up for a failure.
    services.home.discard(services.home.build(id).scratch).catch(() => {});
  }
  await ledger.builds.record(entry);
  return ledger.money.spending(id);
};

export const readPlan: Activity<'readPlan'> = (build, { plan }) => build.read('plan', plan);
