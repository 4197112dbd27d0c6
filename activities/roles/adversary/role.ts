import { describeReview } from '../../task/reviews.js';
import { reviewing } from '../reviewer/role.js';
import { role } from '../role.js';

export const adversary = role('adversary', {
  ...reviewing,

  async outcome(result, ref, { build, agent }) {
    const isFail = result.verdict === 'fail' || result.issues.some(({ severity }) => severity !== 'minor');
    await build.log(ref, {
      kind: 'adversary',
      text: `${isFail ? 'fail' : 'pass'}. ${describeReview(result)}`.trim(),
      task: agent.task,
    });
    return {};
  },
});
