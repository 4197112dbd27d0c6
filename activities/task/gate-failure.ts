import type { BuildContext } from '../../core/context/build-context.js';
import type { GateFailure } from '../../workflows/ports.js';
import { firstLine } from '../../workflows/schemas/vocabulary.js';

export const listed = (paths: string[]) =>
  paths.slice(0, 30).join(', ') + (paths.length > 30 ? `, and ${paths.length - 30} more` : '');

/** Logs a gate's failure, and stores it for the implementer. */
export async function failGate(
  build: BuildContext,
  { step, task }: { step: string; task: string },
  reason: string,
): Promise<GateFailure> {
  await build.log(step, { kind: 'gate-failed', text: `Refused: ${firstLine(reason, 200).replace(/:$/, '')}`, task });
  const ref = await build.storeText(`Your submission was not accepted.\n${reason}\n\nFix this, then submit again.`);
  return { kind: 'refused', why: { ref } };
}
