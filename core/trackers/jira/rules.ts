import type { TaskSummary } from '../../../workflows/schemas/task-summary.js';

// These rules classify work for Jira. They use no model, so that they cost nothing and give the same answer on a retry.

/** Each row has an area, its domain, a pattern for a task's title and one for a path. The first match counts. */
const AREAS = [
  ['Security', 'security', /secur|vulnerab|xss|csrf|injection|sanitis|sanitiz/, /secur/],
  ['Perf', 'performance', /\bperf|faster|speed|latency|optimi[sz]/, /bench|\bperf\b/],
  ['Test', 'testing', /^(?:(?:add|write|fix) (?:\w+ )?)?tests?\b/, /\b(tests?|__tests__|spec|e2e)\b|_test\./],
  ['Docs', 'docs', /^document|readme|\bdocs\b|documentation|changelog/, /\bdocs?\/|\.(mdx?|rst)$/],
  ['Auth', 'security', /\bo?auth(?!ors?\b)|\blog ?in\b|\bsign[ -]?(in|up)\b|password/, /\bo?auth(?!ors?\b)|login/],
  ['Deploy', 'infrastructure', /deploy|docker|\bci\b/, /docker|deploy|\.github\/|\.tf$|\b(helm|k8s|infra)\b/],
  ['Schema', 'database', /schema|migration/, /schema|migrat|\.prisma$/],
  ['Query', 'database', /\bquer(y|ies)\b/, /\bquer(y|ies)\b/],
  ['DB', 'database', /database|\bdb\b|\bsql/, /\b(db|database|models)\b|\.sql$/],
  ['API', 'backend', /\bapi\b|endpoint/, /\b(api|controllers?|handlers?)\b/],
  ['Page', 'frontend', /\b(page|screen)s?\b/, /\b(pages?|screens?|views?)\b|\.html$/],
  ['UI', 'frontend', /\bui\b|button|component|\bform\b|dialog/, /\b(components?|ui)\b|\.([jt]sx|vue|svelte|s?css)$/],
  ['Data', 'data', /\b(data|seed|csv|etl)\b/, /\b(data|seeds?)\b|\.csv$/],
] as const;

const BY_RISK = [
  ['Security', 'security'],
  ['Data', 'data'],
] as const;

type Work = Pick<TaskSummary, 'title' | 'files' | 'risk'>;

/** Decides by the title, then by most of the files, then by the risk. Tests and documents that go with code do not count. */
export function areaOf({ title, files, risk }: Work): { area: string; domain: string } {
  const ofFiles = files.map((path) => AREAS.find(([, , , byPath]) => byPath.test(path.toLowerCase())));
  const ofCode = ofFiles.filter((row) => row?.[0] !== 'Test' && row?.[0] !== 'Docs');
  const votes = (ofCode.length > 0 ? ofCode : ofFiles).filter((row) => row !== undefined);
  const tally = (row: unknown) => votes.filter((each) => each === row).length;
  const [area, domain] = AREAS.find(([, , byTitle]) => byTitle.test(title.toLowerCase())) ??
    votes.toSorted((a, b) => tally(b) - tally(a))[0] ??
    BY_RISK.find(([, name]) => risk.includes(name)) ?? ['API', 'backend'];
  return { area, domain };
}

export function priorityOf(work: Work, isAwaited: boolean): string {
  if (isAwaited) return 'Highest';
  if (/\b(polish|typos?|tidy|clean ?up|cosmetic|wording|spacing)\b/i.test(work.title)) return 'Low';
  return ['Test', 'Docs', 'Deploy'].includes(areaOf(work).area) ? 'Medium' : 'High';
}

const FIELD = /(?:^|(?<=[\n.;]))[ \t*-]*(symptom|steps|files?|errors?|affects users|blocks)\**:\**/gi;

/** Takes a bug's report apart. A model may have left the labels out, so each part has a fallback. */
export function readBug(report: string) {
  const [first = '', ...rest] = report.split(FIELD);
  const field = (name: string) => {
    const at = rest.findIndex((part, index) => index % 2 === 0 && part.toLowerCase().startsWith(name));
    return at < 0 ? undefined : rest[at + 1]?.trim() || undefined;
  };
  const symptom = field('symptom') ?? (first.trim() || report);
  const affects = field('affects') ?? (/\b(users?|customers?|visitors?)\b/i.test(report) ? 'yes' : 'no');
  return {
    symptom,
    steps: field('steps'),
    files: field('file') ?? report.match(/[\w.-]+(?:\/[\w.-]+)*\/[\w-]+\.\w+/g)?.join('\n'),
    errors: field('error'),
    affectsUsers: /^(yes|true)/i.test(affects),
    blocks: /^(?!no|false)./i.test(field('blocks') ?? ''),
  };
}
