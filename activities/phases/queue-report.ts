import { Context } from '@temporalio/activity';
import { readSecrets } from '../../core/config/secrets.js';
import type { Services } from '../../core/context/build-context.js';
import { readMorning } from '../../core/reports/morning.js';
import { renderMorning, SCREEN } from '../../core/reports/morning-text.js';
import { hash } from '../../core/system/hash.js';
import { withHeartbeats } from '../runtime/heartbeats.js';
import { postToWebhook } from './webhook.js';

/** The queue starts nothing until the report is made, so it is offered to other workers only so often. */
const MOST_ATTEMPTS = 5;

/** Posts the morning, from the start of the first of these builds, to their webhook. They are then never reported again. */
export async function reportDryQueue({ ledger, home, credentials, name }: Services, ids: string[]): Promise<void> {
  const activity = Context.current();
  const builds: { id: string; webhook: string | undefined; isWanted: boolean; at: number }[] = [];
  for (const id of ids) {
    activity.heartbeat();
    const record = await ledger.builds.find(id);
    const webhook = readSecrets(home, id).webhook ?? credentials?.secrets.webhook;
    if (record) builds.push({ id, webhook, isWanted: record.input.policy.webhook, at: record.createdAt.getTime() });
  }
  // Each webhook gets one report, and a failure is logged in the last build that has it.
  const lastBuildOf = new Map(
    builds.flatMap(({ id, webhook, isWanted }) => (webhook || isWanted ? [[webhook, id]] : [])),
  );
  const lacking = `the worker ${name} does not have it`;
  if (lastBuildOf.has(undefined) && lastBuildOf.size === 1 && activity.info.attempt < MOST_ATTEMPTS)
    throw new Error(`The webhook is left to another worker, since ${lacking}.`);

  await withHeartbeats(async () => {
    for (const [webhook, build] of lastBuildOf) {
      const morning = await readMorning(ledger, new Date(Math.min(...builds.map(({ at }) => at))), SCREEN.rows);
      const text = `The Nightyard queue has run dry.\n${renderMorning(morning, { ...SCREEN, columns: 120 })}`;
      const key = `morning/${hash(ids.join())}`;
      const problem = webhook ? await postToWebhook(webhook, key, { event: 'morning', morning, text }) : lacking;
      if (problem === undefined) continue;
      const failure = `The webhook did not receive the queue's report: ${problem}.`;
      await ledger.content.addEvents(build, [{ key, kind: 'webhook-failed', text: failure }]);
    }
  });
  await ledger.queue.markReported(ids);
}
