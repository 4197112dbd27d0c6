import type { Finding } from '../../../workflows/schemas/agent.js';
import { verifierResult } from '../../../workflows/schemas/results.js';
import { headline } from '../../../workflows/schemas/vocabulary.js';
import { describeChecks } from '../../workspace/checks/run.js';
import { Workspace } from '../../workspace/workspace.js';
import { readableDiff, repositoryRules, userWords } from '../parts.js';
import { promptOf, tag } from '../prompt.js';
import { role } from '../role.js';

const SKIPPED =
  'The user chose to drop these tasks. If the goal needs them it is not met, but make no finding of them.';

export const verifier = role('verifier', {
  system: () => promptOf('verifier'),
  tools: ['read', 'bash'],
  // Its workspace is thrown away, so its commands may build and write there.
  readOnly: false,
  result: verifierResult,

  async open(briefing, { tip, checks, skipped }) {
    const { build, agent } = briefing;
    // A second run must not judge what the first has changed.
    if (!agent.id.endsWith('.1')) await new Workspace(build, agent.workspace).git.restore(tip, tip);
    return [
      ...(await userWords(briefing)),
      await repositoryRules(briefing),
      tag('notice', `The work began at commit ${build.repository.base.slice(0, 12)}.`),
      tag('skipped', skipped.length > 0 ? [SKIPPED, ...skipped].join('\n') : ''),
      tag('checks', await describeChecks(build, (await build.read('tip-checks', checks)).checks)),
      tag('diff', await readableDiff(briefing, build.repository.base, tip)),
    ];
  },

  async digest(result, ref, { build }) {
    await build.write('verification', ref, result);
    const findings: Finding[] = [];
    for (const [index, { description, files }] of result.findings.entries()) {
      const brief = `The goal has been built, but whoever verified it found this wanting. Mend it; or, if another fix already has, submit as completed with no files.\n${description}`;
      const spec = await build.write('spec', `${ref}/${index}`, {
        brief,
        acceptance: [`This is mended: ${description}`],
      });
      findings.push({ title: headline(description, 120), files, spec });
    }
    return { met: result.met, findings };
  },
});
