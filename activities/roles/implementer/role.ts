import { implementerResult } from '../../../workflows/schemas/results.js';
import { clip } from '../../../workflows/schemas/vocabulary.js';
import { checksFor } from '../../workspace/checks/commands.js';
import { repositoryRules, taskNotes, userWords } from '../parts.js';
import { promptOf, tag } from '../prompt.js';
import { role } from '../role.js';

const SCAFFOLD =
  'This is the first task of a new project. Even if your partition leaves them out, supply its scaffold, a .gitignore, and a real test that the usual command runs (npm test, pytest, go test, cargo test or make test). That command becomes the check.';

export const implementer = role('implementer', {
  system: () => promptOf('implementer'),
  tools: ['read', 'write', 'edit', 'bash'],
  readOnly: false,
  result: implementerResult,

  async open(briefing, { task, scaffold, checksFrom }) {
    const { build, share } = briefing;
    const { brief, acceptance } = await build.read('spec', task.spec);
    return [
      ...(await userWords(briefing)),
      tag('task', `${task.id}: ${task.title}`),
      tag('brief', await build.excerpt(brief, share)),
      tag('criteria', acceptance),
      await taskNotes(briefing, task.id),
      tag('partition', task.files),
      tag('checks', await checksFor(build, checksFrom, build.repository.base)),
      await repositoryRules(briefing),
      tag('notice', scaffold ? SCAFFOLD : ''),
    ];
  },

  async digest(result, ref, { build }) {
    await build.write('report', ref, result);
    return {
      status: result.status,
      summary: clip(result.summary, 1500),
      options: (result.options ?? []).map((option) => clip(option, 200)),
    };
  },
});
