import { posix } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { describeFixed } from '../../core/plans/tasks.js';
import type { Workspace } from '../../core/workspace/workspace.js';
import type { Contradicted } from '../../workflows/ports.js';
import { ifOwned } from '../../workflows/rules/pre-review.js';
import { rootTaskOf } from '../../workflows/rules/shares.js';
import type { Attestation, FixedPoint } from '../../workflows/schemas/evidence.js';
import { type Ref, truncate } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../runtime/activity.js';
import { readWorkspaceFile } from '../runtime/submit-context.js';
import { observe } from './markup.js';

const MAX_MARKUP = 300_000;

/** Returns the faults that make attestations impossible to check. */
export function attestationFaults(fixed: FixedPoint[], attestations: Attestation[], workspace: Workspace): string[] {
  return fixed.flatMap((point, index) => {
    const claim = attestations.find((each) => each.point === index + 1);
    if (!claim) return `Fixed point ${index + 1} (${describeFixed(point)}) has no attestation.`;
    const times = (readWorkspaceFile(workspace, claim.file) ?? '').split(claim.element).length - 1;
    return times === 1 || !claim.kept
      ? []
      : `Point ${index + 1}: its element must occur once in ${claim.file}, and occurs ${times} times.`;
  });
}

interface Claims {
  contradicted: Contradicted | null;
  /** What a reader should know besides. */
  warnings: string[];
}

/** Compares a candidate's attestations with its diff. An admitted departure is only a warning, unless the point is essential. */
export async function compareClaims(build: BuildContext, spec: Ref, candidate: Ref, waived: string[]): Promise<Claims> {
  const { fixed = [] } = await build.read('spec', spec);
  if (fixed.length === 0) return { contradicted: null, warnings: [] };
  const { task, start, commit, report = '' } = await build.read('candidate', candidate);
  const { attestations = [] } = await build.read('report', report);
  const changed = await build.clone.changedPaths(start, commit);
  const wrong: { number: string; point: FixedPoint; text: string }[] = [];
  const warnings: string[] = [];
  let checked = 0;
  for (const [index, point] of fixed.entries()) {
    const number = `${index + 1}`;
    const { kept = false, file = '', element = '' } = attestations.find((each) => each.point === index + 1) ?? {};
    // The last sub-task of a split also attests to the files that its siblings changed.
    const isOurs = rootTaskOf(task) !== task || changed.includes(posix.normalize(file));
    const text = isOurs ? await build.clone.read(commit, posix.normalize(file)) : null;
    const seen = text && text.length < MAX_MARKUP ? observe(point, text, element) : null;
    if (seen !== null) checked++;
    const named = `Point ${number} fixes the ${describeFixed(point)}.`;
    const isFalse = kept && seen !== null && seen !== point.value;
    if (waived.includes(number)) continue;
    if (isFalse) wrong.push({ number, point, text: `${named} It is attested as kept, but in ${file} it is ${seen}.` });
    else if (!kept && point.essential && !waived.includes(ifOwned(number)))
      wrong.push({ number, point, text: `${named} The implementer has not kept it.` });
    else if (!kept) warnings.push(`${named} The implementer has not kept it.`);
  }
  if (checked === 0)
    warnings.push(
      'None of the attestations could be checked against the diff, so they rest on the implementer and the reviewer.',
    );
  const text = truncate(wrong.map((each) => each.text).join('\n'), 3000);
  const essential = wrong.some(({ point }) => point.essential);
  return {
    contradicted: text ? { kind: 'contradicted', points: wrong.map(({ number }) => number), essential, text } : null,
    warnings,
  };
}

export const checkClaims: Activity<'checkClaims'> = async (build, { step, task, spec, candidate, waived }) => {
  const { contradicted, warnings } = await compareClaims(build, spec, candidate, waived);
  if (contradicted) await build.log(step, { kind: 'gate-failed', text: `Refused: ${contradicted.text}`, task });
  else
    for (const [index, warning] of warnings.entries())
      await build.log(`${step}/${index}`, { kind: 'warning', text: warning, task });
  return contradicted ?? { kind: 'passed' };
};
