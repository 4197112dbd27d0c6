import type { BuildContext } from '../../../core/context/build-context.js';
import { isProposed, propose, readProposalQueue } from '../../../core/learning/proposals.js';
import { update } from '../../../workflows/rules/update.js';
import { simplifierResult } from '../../../workflows/schemas/learning.js';
import { fileList } from '../parts.js';
import { tag } from '../prompt.js';
import { rejectIfAny, role } from '../role.js';

const unaudited = async ({ ledger, repository }: BuildContext) =>
  (await ledger.items.list(repository.location))
    .filter(isProposed)
    .filter(({ proposal: { state, verdicts } }) => state === 'applied' && verdicts && !verdicts.audit);

export const simplifier = role('simplifier', {
  result: () => simplifierResult,

  async open(briefing) {
    const { build } = briefing;
    const changes = (await unaudited(build)).map(({ id, detail, proposal: { builds, verdicts } }) =>
      [
        `${id}: ${detail}`,
        `See: git log -p --grep "Nightyard-Build: ${builds.at(-1)}"`,
        `Review: ${verdicts?.review}. Adversary: ${verdicts?.adversary}`,
      ].join('\n'),
    );
    const queue = await readProposalQueue(build.ledger, build.repository.location);
    const queued = queue.map(({ title }) => `Proposed already: ${title}`);
    return [await fileList(briefing), tag('proposals', queued), tag('changes', changes.join('\n\n'))];
  },

  async outcome({ proposals, audits }, _, { build }) {
    const { items } = build.ledger;
    const { location } = build.repository;
    const due = await unaudited(build);
    rejectIfAny(
      due.filter(({ id }) => !audits.some((audit) => audit.id === id)).map(({ id }) => `${id} needs an audit.`),
    );
    const found = proposals.map(({ change, files, structural }) => ({
      item: propose('simplification', change, files),
      structural,
    }));
    const audited = due.flatMap((item) => {
      const audit = audits.find(({ id }) => id === item.id);
      return audit ? { ...audit, item } : [];
    });
    for (const { id, item, remark } of audited.filter(({ holds }) => !holds))
      found.push({ item: propose('audit', `Fix or revert ${id}: ${remark}`, item.files), structural: true });
    for (const { item, structural } of found) {
      if (structural) update(item.proposal, { class: 'DECISION', why: 'It changes a structure, or undoes a change.' });
      item.proposal.foundBy = build.id;
      await items.add(location, item);
    }
    for (const { item, holds, remark } of audited) {
      const { verdicts } = item.proposal;
      if (verdicts) verdicts.audit = `${holds ? 'holds' : 'does not hold'}: ${remark}`;
      await items.update(location, item);
    }
    return {};
  },
});
