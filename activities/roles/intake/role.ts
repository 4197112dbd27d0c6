import { detectPackages } from '../../../core/ecosystems/detect.js';
import { storeTask } from '../../../core/plans/tasks.js';
import { quote } from '../../../core/system/command.js';
import type { Workspace } from '../../../core/workspace/workspace.js';
import { intakeResult } from '../../../workflows/schemas/results.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { lessonsPart, openWorkPart } from '../learning-parts.js';
import { fileList, userWords } from '../parts.js';
import { tag } from '../prompt.js';
import { role } from '../role.js';

const UNATTENDED =
  'Nobody is there to answer. Ask only if no sensible reading exists; otherwise choose one and list it in assumptions.';

export const intake = role('intake', {
  result: () => intakeResult,

  open: async (briefing) => [
    ...(await userWords(briefing)),
    await fileList(briefing),
    await lessonsPart(briefing, briefing.build.record.goal),
    await openWorkPart(briefing),
    tag('notice', briefing.build.settings.unattended ? UNATTENDED : ''),
  ],

  async outcome(result, ref, { build, workspace }) {
    const { outcome, scope: files, risk, size, changesBehaviour } = result;
    const settled = result.questions.filter(({ recommended }) => build.settings.unattended && recommended);
    const assumptions = [
      ...result.assumptions,
      ...settled.map(({ question, recommended }) => `${question} Assumed: ${recommended}`),
    ];
    const criteria = result.criteria.filter((criterion) => criterion.trim());
    await build.write('intake', ref, { ...result, criteria, assumptions });

    const brief = [outcome, ...assumptions.map((assumption) => `Assumed: ${assumption}`)].join('\n');
    const title = result.title?.trim() || outcome;
    const whole = { id: 'T1', title, brief, files, acceptance: criteria, dependsOn: [], risk, changesBehaviour };
    return {
      hasOutcome: outcome.trim() !== '',
      criteria: criteria.length,
      missingPrograms: await missingPrograms(workspace, result.needs),
      questions: result.questions
        .filter((each) => !settled.includes(each))
        .map(({ dimension, question }) => ({ dimension, question: truncate(question, 600) })),
      size,
      task: await storeTask(build.ledger, build.id, ref, { ...whole, tier: 'standard', check: result.check }),
    };
  },
});

/** Looks in the sandbox, since that is where they must run. What setup will install is not missing. */
async function missingPrograms(workspace: Workspace, needs: string[]): Promise<string[]> {
  const { clone, repository, settings } = workspace.build;
  if (needs.length === 0) return [];
  const installed = await detectPackages((path) => clone.read(repository.base, path));
  const programs = needs.map((need) => need.trim()).filter((need) => need && !installed.includes(need));
  const tests = programs.map((program, index) => `command -v -- ${quote(program)} > /dev/null || echo ${index}`);
  const options = { timeoutMs: settings.timeouts.commandMs, readOnly: true, network: false, data: true };
  const missing = (await workspace.run(tests.join('\n'), options)).data.toString().split('\n');
  return programs.filter((_, index) => missing.includes(`${index}`)).map((program) => truncate(program, 80));
}
