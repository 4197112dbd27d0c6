import type { ScheduleOptions, ScheduleOptionsStartWorkflowAction } from '@temporalio/client';
import { repositoryKey } from '../../core/system/hash.js';
import type { ScheduledReview } from '../../workflows/ports.js';
import type { Workflows } from '../../workflows/schemas/workflows.js';
import { putSchedule, unlessAbsent } from '../schedules.js';
import type { Session } from '../session.js';

export type Cadence = 'daily' | 'weekly' | 'disabled';

const HOURS = { light: 9, deep: 3 };

async function getScheduleHandle({ temporal, ledger }: Session, { repository, mode }: ScheduledReview) {
  return temporal.schedule.getHandle(`review-${mode}-${repositoryKey(`${await ledger.id()} ${repository}`)}`);
}

export async function setSchedule(session: Session, review: ScheduledReview, cadence: Cadence): Promise<void> {
  const handle = await getScheduleHandle(session, review);
  if (cadence === 'disabled') return void (await handle.delete().catch(unlessAbsent));
  const queues = session.installation.queues(await session.ledger.id());
  const { scheduleId } = handle;
  const options = {
    spec: {
      calendars: [{ hour: HOURS[review.mode], ...(cadence === 'weekly' && { dayOfWeek: 'SUNDAY' as const }) }],
      timezone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC',
    },
    action: {
      type: 'startWorkflow',
      workflowType: 'selfReview',
      workflowId: scheduleId,
      taskQueue: queues.shared,
      args: [{ ...review, hostQueue: queues.host }],
    },
    // A laptop is often asleep at that hour, so a missed review runs later on the same day.
    policies: { overlap: 'SKIP', catchupWindow: '23h' },
  } satisfies Omit<ScheduleOptions<ScheduleOptionsStartWorkflowAction<Workflows['selfReview']>>, 'scheduleId'>;
  await putSchedule(session, scheduleId, options);
}

/** Null if there is no such Schedule. */
export async function readSchedule(session: Session, review: ScheduledReview) {
  const found = await (await getScheduleHandle(session, review)).describe().catch(unlessAbsent);
  return found && { scheduleId: found.scheduleId, nextAt: found.info.nextActionTimes[0]?.toISOString() ?? null };
}
