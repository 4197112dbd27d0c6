import { describePrecedent, findPrecedent } from '../../core/learning/precedents.js';
import type { Activity } from '../runtime/activity.js';

export const applyPrecedent: Activity<'applyPrecedent'> = async (build, input) => {
  const found = await findPrecedent(build, input.question, input.options);
  if (!found) return null;
  const text = `Settled by a precedent${found.build === build.id ? '' : ` of the build ${found.build}`}. ${describePrecedent(found)}`;
  await build.log(input.key, { kind: 'ruling', text, task: input.task });
  return `${text}\nGo on with that.`;
};
