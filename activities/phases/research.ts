import type { ResearchSubject } from '../../workflows/schemas/large.js';
import type { Activity } from '../runtime/activity.js';
import { serversFor } from '../tools/mcp/servers.js';

const MAX_READERS = 4;

export const listSubjects: Activity<'listSubjects'> = async (build) => {
  const hasFiles = (await build.clone.list(build.repository.base)).length > 0;
  const names = (await build.latest('attachments')) ?? [];
  const each = Math.ceil(names.length / MAX_READERS);
  const subjects: ResearchSubject[] = hasFiles ? [{ kind: 'repository' }] : [];
  for (let from = 0; from < names.length; from += each)
    subjects.push({ kind: 'attachments', names: names.slice(from, from + each) });
  for (const name of serversFor(build, 'researcher')) subjects.push({ kind: 'server', name });
  return subjects;
};
