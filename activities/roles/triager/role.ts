import { isStricter } from '../../../core/learning/proposal-rules.js';
import { isDue, readProposalQueue } from '../../../core/learning/proposals.js';
import { triagerResult } from '../../../workflows/schemas/learning.js';
import { tag } from '../prompt.js';
import { role } from '../role.js';

export const triager = role('triager', {
  result: () => triagerResult,

  async open(briefing) {
    const { build, share } = briefing;
    const queue = await readProposalQueue(build.ledger, build.repository.location);
    const safe = queue.filter(isDue);
    const listed = safe.map(({ id, detail, files }) => `${id} (${files.join(', ')})\n${detail}`).join('\n\n');
    return [tag('proposals', (await build.excerpt(listed, share)) || 'None.')];
  },

  async outcome({ stricter }, ref, { build }) {
    const { ledger, repository } = build;
    for (const item of await readProposalQueue(ledger, repository.location)) {
      const wanted = stricter.find(({ id }) => id === item.id);
      if (!wanted || !isStricter(wanted.class, item.proposal.class)) continue;
      const proposal = { ...item.proposal, class: wanted.class, why: wanted.reason };
      await ledger.items.update(repository.location, { ...item, proposal });
    }
    await build.log(ref, { kind: 'triaged', text: 'The queue has been triaged.' });
    return {};
  },
});
