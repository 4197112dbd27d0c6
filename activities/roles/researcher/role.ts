import type { ResearchSubject } from '../../../workflows/schemas/large.js';
import { type ResearcherResult, researcherResult } from '../../../workflows/schemas/results.js';
import { cite, ownOutput } from '../../planning/sources.js';
import { offerServers, serverTools } from '../../tools/mcp/servers.js';
import { attachmentPath, fileList, userWords } from '../parts.js';
import { tag } from '../prompt.js';
import { type Briefing, rejectIfAny, role } from '../role.js';

async function subjectParts(briefing: Briefing, subject: ResearchSubject): Promise<string[]> {
  switch (subject.kind) {
    case 'repository':
      return [await fileList(briefing), tag('subject', 'The repository.')];
    case 'attachments':
      return [tag('subject', `These attachments:\n${subject.names.map(attachmentPath).join('\n')}`)];
    case 'server': {
      const names = await offerServers(briefing.build, briefing.agent, [subject.name]);
      const tools = names.join(', ') || 'none';
      return [
        tag('subject', `What can be learnt through the user's server "${subject.name}", with its tools: ${tools}.`),
      ];
    }
  }
}

export const researcher = role('researcher', {
  externalTools: serverTools,
  result: () => researcherResult,

  open: async (briefing, { subject }) => [...(await userWords(briefing)), ...(await subjectParts(briefing, subject))],

  async outcome(result, ref, context) {
    const { build } = context;
    const output = await ownOutput(context);
    const faults: string[] = [];
    const findings: ResearcherResult['findings'] = [];
    for (const { finding, sources } of result.findings) {
      const checked = await cite(context, build.repository.base, sources, output);
      faults.push(...checked.faults);
      findings.push({ finding, sources: checked.cited });
    }
    rejectIfAny(faults);
    await build.write('research', ref, { findings });
    return { findings: findings.length };
  },
});
