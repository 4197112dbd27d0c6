import type { BuildContext } from '../../core/context/build-context.js';
import type { Refused } from '../../workflows/ports.js';
import { headline } from '../../workflows/schemas/vocabulary.js';

export const listed = (paths: string[]) =>
  paths.slice(0, 30).join(', ') + (paths.length > 30 ? `, and ${paths.length - 30} more` : '');

/** Logs a gate's failure, and stores it for the implementer. */
export async function refuse(
  build: BuildContext,
  { step, task }: { step: string; task: string },
  reason: string,
): Promise<Refused> {
  await build.note(step, 'gate-failed', `Refused: ${headline(reason, 200).replace(/:$/, '')}`, task);
  return {
    kind: 'refused',
    why: { ref: await build.keep(`Your submission was not accepted.\n${reason}\n\nMend this, then submit again.`) },
  };
}
