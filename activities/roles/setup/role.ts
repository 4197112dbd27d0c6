import { describeExit } from '../../../core/system/command.js';
import { findObstacle } from '../../../core/workspace/trial.js';
import { setupResult } from '../../../workflows/schemas/commands.js';
import { outputLimit } from '../../checks/output-limit.js';
import { fileList } from '../parts.js';
import { tag } from '../prompt.js';
import { rejectIfAny, role } from '../role.js';

export const setup = role('setup', {
  readOnly: false,
  result: () => setupResult,

  async open(briefing) {
    const { build } = briefing;
    const trial = await build.read('failed-trial', 'failed-trial');
    const { setup, checks } = trial.commands;
    const obstacle = findObstacle(trial);
    const failure = obstacle
      ? `\`${obstacle.command}\` failed (${describeExit({ ...obstacle, timedOut: false })}):\n${await build.excerpt(obstacle.output.trim(), outputLimit(build))}`
      : 'Nightyard found no check.';
    const tried = [...setup, ...checks].map(({ command, source }) => `${command} (from ${source})`);
    return [await fileList(briefing), tag('checks', tried), tag('failure', failure)];
  },

  async outcome(result, ref, { build }) {
    const files = await build.clone.list(build.repository.base, build.clone.fromRoot(''), true);
    const unknown = result.sources.filter((path) => !files.includes(build.clone.toRoot(path)));
    rejectIfAny(
      unknown.map((path) => `The repository has no file ${path}. List only the paths of files in "sources".`),
    );
    await build.write('proposed-commands', ref, build.maskIn(result));
    return {};
  },
});
