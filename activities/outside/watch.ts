import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { accountOf } from '../../core/ledger/money.js';
import type { PromptInput } from '../../workflows/ports.js';
import { alertsAt } from '../../workflows/rules/thresholds.js';
import { stepIds } from '../../workflows/schemas/ids.js';
import { progressSignal } from '../../workflows/schemas/messages.js';
import type { Activity } from '../runtime/activity.js';
import type { Prompt } from './prompt.js';

// The workflow cannot reach into a running activity, so the two talk through the ledger and signals.

const POLL_MS = 500;

const recallKey = ({ agent, turn, halts }: PromptInput) => `${stepIds.prompt(agent.id, turn)}/recall/${halts}`;

export const recallAgent: Activity<'recallAgent'> = async (build, input) => {
  await build.write('recall', recallKey(input), true);
};

/** Passes a pause, a recall and new guidance on to the prompt, and its spend on to the build, until `signal` fires. */
export async function watch(prompt: Prompt, signal: AbortSignal): Promise<void> {
  const { ledger, id } = prompt.build;
  let reported = '';
  async function look() {
    const [record, isRecalled, steering, { spent, cap }] = await Promise.all([
      ledger.builds.find(id),
      ledger.content.get(id, 'recall', recallKey(prompt.input)),
      ledger.content.events(id, { kind: 'steer' }),
      ledger.money.balance(accountOf(id)),
    ]);
    if (record?.headline.state === 'paused') prompt.finish({ kind: 'halted', halt: { why: 'paused' } });
    if (isRecalled) prompt.finish({ kind: 'halted', halt: { why: 'history' } });
    if (steering.length > prompt.steerings) prompt.hasNews = true;
    const due = alertsAt(spent, cap).filter((alert) => !record?.headline.alerts.includes(alert));
    const level = `${cap} ${due.at(-1)}`;
    if (due.length === 0 || level === reported) return;
    await Context.current().client.workflow.getHandle(id).signal(progressSignal, { spentNanos: spent });
    reported = level;
  }
  // The last look comes after the signal, so that the last call's spend is reported too.
  while (!signal.aborted) {
    await sleep(POLL_MS, undefined, { signal }).catch(() => {});
    // If the ledger or Temporal is away, the next look makes up for this one.
    await look().catch(() => {});
  }
}
