import { isMarkdown, isTest } from '../../core/ecosystems/paths.js';
import type { FileChange } from '../../core/git/clone.js';
import type { Candidate } from '../../workflows/schemas/task.js';

const CONTRACT_PATH =
  /\.(proto|graphql|gql|avsc|prisma|sql|d\.ts)$|(^|[/._-])(openapi|swagger|schemas?|contracts?|migrations?|routes?|api)[/._-]/i;
/** Only a line that was there before can break those who rely on it. */
const CONTRACT_LINE =
  /^-\s*(export\b|module\.exports|pub (fn|struct|enum|trait)\b|public |func [A-Z]|def [a-z]|class )/m;
/** An import that climbs out of its own folder. */
const CROSSING = /^\+.*\b((from|import|require)\b\s*\(?\s*['"](\.\.\/|[@~]\/)|from \.\.)/m;
const DESTRUCTIVE =
  /^\+.*\b(drop\s+(table|column|database|schema|index)|truncate\b|delete\s+from|rm\s+-\w*[rf]|rmSync|rmtree|RemoveAll|remove_dir_all|unlink(Sync)?\(|deleteMany|push\s+(-f|--force))/im;

/** What makes a change worth an audit, however small. Tests and prose count only if they are deleted. */
export function touchesOf(changes: FileChange[], diff: string): NonNullable<Candidate['touches']> {
  const isCode = (path: string) => !isTest(path) && !isMarkdown(path);
  const code = diff
    .split(/^diff --git .* b\/(.*)$/m)
    .filter((_, index, parts) => index > 0 && index % 2 === 0 && isCode(parts[index - 1] ?? ''))
    .join('\n');
  const touched = {
    contract: changes.some(({ path }) => isCode(path) && CONTRACT_PATH.test(path)) || CONTRACT_LINE.test(code),
    'layer boundary': CROSSING.test(code),
    'something destructive': changes.some(({ status }) => status === 'deleted') || DESTRUCTIVE.test(code),
  };
  return (Object.keys(touched) as (keyof typeof touched)[]).filter((name) => touched[name]);
}
