import { ScheduleAlreadyRunning, ScheduleNotFoundError, type ScheduleOptions } from '@temporalio/client';
import type { Session } from './session.js';

export const unlessAbsent = (error: unknown) => (error instanceof ScheduleNotFoundError ? null : Promise.reject(error));

/** Creates a Temporal Schedule, or changes the one that has the id. */
export async function putSchedule(
  { temporal }: Session,
  scheduleId: string,
  options: Pick<ScheduleOptions, 'spec' | 'action' | 'policies'>,
): Promise<void> {
  await temporal.schedule.create({ scheduleId, ...options }).catch(async (error: unknown) => {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await temporal.schedule.getHandle(scheduleId).update(({ state }) => ({ ...options, state }));
  });
}
