import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { describeExit } from '../../core/system/command.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { describeReading, describeThreshold } from '../../workflows/rules/quality.js';
import { words } from '../../workflows/schemas/evidence.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import type { Readings, Target } from '../../workflows/schemas/large.js';
import { projectPath } from '../../workflows/schemas/plan.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { ensureSetupAt } from '../checks/setup.js';
import type { Activity } from '../runtime/activity.js';

const MAX_TARGETS = 10;

const targetShape = z
  .object({
    command: words.max(1000),
    atMost: z.number().optional(),
    atLeast: z.number().optional(),
    description: z.string().max(500).optional(),
    files: z.array(projectPath).max(20).default([]),
  })
  .refine(
    ({ atMost, atLeast }) => (atMost === undefined) !== (atLeast === undefined),
    'needs one of "atMost" and "atLeast"',
  );

/** Reads a `quality-targets.json`: the targets that are sound, and what is wrong with the others. */
export function parseTargets(text: string): { targets: Target[]; faults: string[] } {
  const given: unknown = parse(text, [], { allowTrailingComma: true });
  const entries = typeof given === 'object' && given !== null ? Object.entries(given) : [];
  const targets: Target[] = [];
  const faults = entries.length > MAX_TARGETS ? [`There are more than ${MAX_TARGETS} quality targets.`] : [];
  for (const [name, value] of entries.slice(0, MAX_TARGETS)) {
    const { data, error } = targetShape.safeParse(value);
    if (!/^[a-z][a-z0-9]*([-_][a-z0-9]+)*$/.test(name))
      faults.push(`The quality target "${name}" needs a kebab-case name.`);
    else if (!data) faults.push(`The quality target "${name}" is not valid:\n${z.prettifyError(error)}`);
    else {
      const { atMost, atLeast = 0, ...rest } = data;
      const direction = atMost === undefined ? 'atLeast' : 'atMost';
      targets.push({ name, ...rest, direction, threshold: atMost ?? atLeast });
    }
  }
  return { targets, faults };
}

/** The number on the last line, with a unit or a label beside it at most. Two numbers there would be a guess. */
export function numberIn(output: string): number | null {
  const line = output.trim().split('\n').at(-1) ?? '';
  const [only, ...more] = line.match(/(?<![\w.])-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/gi) ?? [];
  return only && more.length === 0 && Number.isFinite(Number(only)) ? Number(only) : null;
}

export const measure: Activity<'measure'> = async (build, { step, commit, checksFrom, targets, task }) => {
  const workspace = await new Workspace(build, workspaceNames.measure()).create(commit);
  await ensureSetupAt(workspace, commit, checksFrom);
  const readings: Readings = {};
  for (const target of targets) {
    const ran = await workspace.run(target.command, { timeoutMs: build.settings.timeouts.checkMs, data: true });
    const printed = build.mask(ran.data.toString());
    readings[target.name] = ran.exitCode === 0 ? numberIn(printed) : null;
    const ending = truncate(`${ran.output}\n${printed}`.trim().split('\n').slice(-3).join(' '), 400);
    const why = readings[target.name] === null ? ` Its command ended (${describeExit(ran)}): ${ending}` : '';
    await build.log(`${step}/${target.name}`, {
      kind: 'quality',
      text: `At ${commit.slice(0, 7)}, ${describeReading(target, readings)}${why}`,
      data: { target: target.name },
      task,
    });
  }
  await workspace.remove();
  return readings;
};

export const describeRound: Activity<'describeRound'> = async (build, { step, target, value }) => {
  const { name, command, description = '', files } = target;
  const events = await build.ledger.content.events(build.id, { kind: 'quality', last: 20 });
  const earlier = events.filter(({ data }) => data.target === name);
  const brief = [
    `The product misses a quality target. ${describeReading(target, { [name]: value })} ${description}`.trim(),
    `It is measured in a fresh checkout by this command, which must exit with 0 and print one number on its last line:\n${command}`,
    'Improve the product. Change how it is measured only if it gives no number. The change is measured before it is reviewed, and dropped if it makes this worse or misses a target that is met now.',
    `So far:\n${earlier.map(({ text, task }) => `- ${task ? `${task}: ` : ''}${text}`).join('\n')}`,
  ].join('\n');
  const acceptance = [
    `The change brings ${name} (\`${command}\`) nearer to ${describeThreshold(target)}, by improving the product and not by weakening the measurement.`,
  ];
  return { title: `Improve ${name}`, files, spec: await build.write('spec', step, { brief, acceptance }) };
};
