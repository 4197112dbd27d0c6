import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, WrongWorkerError } from '../../core/system/errors.js';
import { httpFetch } from '../../core/system/http.js';
import { cardStatus, FLAG_FOR } from '../../workflows/rules/cards.js';
import type { Activity } from '../runtime/activity.js';

const WEBHOOK_DELAYS_MS = [0, 1000, 4000];

/** Tries a few times, and returns the problem if no try succeeded. `key` lets the receiver drop a repeat. */
export async function postToWebhook<Message extends { event: string; text: string }>(
  webhook: string,
  key: string,
  message: Message,
): Promise<string | undefined> {
  // Chat tools show `text`, and take <!channel> and <url|label> in it as markup.
  const body = JSON.stringify({ ...message, text: message.text.replaceAll('&', '&amp;').replaceAll('<', '&lt;') });
  let problem = '';
  for (const delay of WEBHOOK_DELAYS_MS) {
    await sleep(delay);
    try {
      const headers = { 'content-type': 'application/json', 'idempotency-key': key };
      const response = await httpFetch(webhook, { method: 'POST', headers, body, signal: AbortSignal.timeout(5000) });
      await response.body?.cancel();
      if (response.ok) return undefined;
      problem = `it answered ${response.status}`;
    } catch (error) {
      problem = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    }
  }
  return problem;
}

/** Posts a card to the user's webhook. If the webhook is down, that is logged and the build goes on. */
export const notify: Activity<'notify'> = async (build, { step, card }) => {
  const { webhook } = build.secrets;
  const { credentials, hostQueue } = build.services;
  const { origin = hostQueue } = build.record.input;
  if (!webhook && !credentials && origin !== hostQueue)
    throw new WrongWorkerError("A person's own worker has no team's webhook.");
  if (!webhook && build.record.input.policy.webhook)
    await build.log(step, {
      kind: 'webhook-failed',
      text: `The worker ${build.services.name} has no webhook, so it sent no notification for card ${card.id}.`,
    });
  if (!webhook) return;
  const shown = cardStatus(card, await build.ledger.builds.tasks(build.id));
  const { id, kind, question, options, isQuestion } = shown;
  const answer = `nightyard answer ${build.id} ${id} ${options.map((option) => option.id).join('|')}${isQuestion ? ` ${FLAG_FOR.note}` : ''}`;
  const text = `Nightyard build ${build.id} asks (${isQuestion ? 'question' : kind}):\n${question}\n${answer}`;
  const message = { event: 'card', build: build.id, card: shown, answer, text };
  const problem = await postToWebhook(webhook, `${build.id}/${id}`, message);
  if (problem !== undefined)
    await build.log(step, { kind: 'webhook-failed', text: `The webhook did not receive card ${id}: ${problem}.` });
};
