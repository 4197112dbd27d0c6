import type { BuildContext } from '../../core/context/build-context.js';
import type { GateFailure } from '../../workflows/ports.js';
import { listFirst } from '../../workflows/rules/proof.js';
import { firstLine } from '../../workflows/schemas/vocabulary.js';

export const listed = (paths: string[]) => listFirst(paths, 30, String).join(', ');

/** Logs a gate's failure, and stores it for the implementer. */
export async function failGate(
  build: BuildContext,
  { step, task }: { step: string; task: string },
  reason: string,
): Promise<GateFailure> {
  const line = firstLine(build.mask(reason), 200).replace(/:$/, '');
  await build.log(step, { kind: 'gate-failed', text: `Refused: ${line}`, task });
  const ref = await build.storeText(`Your submission was not accepted.\n${reason}\n\nFix this, then submit again.`);
  return { kind: 'refused', why: { ref, firstLine: line } };
}
