import type { Agent } from '../../workflows/schemas/agent.js';
import { roleOf } from '../roles/index.js';
import { repositoryRules } from '../roles/instructions.js';
import { briefingOf } from '../roles/role.js';
import type { Activity } from '../runtime/activity.js';

export const assignmentKey = ({ id }: Agent): string => `${id}/assignment`;

/** Writes a run's system prompt and opening message, or the message that continues an earlier run. A repeat adds nothing. */
export const brief: Activity<'brief'> = async (build, { agent, assignment }) => {
  const role = roleOf(agent);
  const briefing = briefingOf(build, agent);
  const parts = await role.open(briefing, assignment);
  // A provider caches the start of a request, so what all the roles share comes before anything of this one's.
  const system = [build.mask(await repositoryRules(briefing)), role.system(agent.traits ?? [])].filter(Boolean);
  const text = build.mask(parts.filter((part) => part && typeof part === 'string').join('\n\n'));
  const images = parts.flatMap((part) => (typeof part === 'string' ? [] : part.image));
  const follows = 'follows' in assignment && assignment.follows;
  await build.write('assignment', assignmentKey(agent), assignment);
  await build.ledger.content.append(build.id, agent, [
    { key: 'system', message: { role: 'system', text: system.join('\n\n') } },
    {
      key: follows ? `after/${follows}` : 'opening',
      message: { role: 'user', text, pinned: true, ...(images.length > 0 && { images }) },
    },
  ]);
};
