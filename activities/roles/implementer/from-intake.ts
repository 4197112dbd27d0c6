import type { BuildContext } from '../../../core/context/build-context.js';
import { isAllowed } from '../../../workflows/rules/allowed-paths.js';
import { tag } from '../prompt.js';
import type { Briefing } from '../role.js';

/** A longer file is better read in part. */
const LONGEST_FILE = 12_000;
const MOST_FILES = 4;

/** The words in the calls that intake made while it looked around, among which are the paths of what it read. */
async function wordsInCalls({ ledger, id }: BuildContext): Promise<Set<string>> {
  const run = (await ledger.content.runs(id)).findLast(({ role }) => role === 'intake');
  const entries = run ? await ledger.content.transcript(id, run.id) : [];
  const calls = entries.flatMap(({ message }) => (message.role === 'assistant' ? message.calls : []));
  const texts = calls.flatMap(({ name, arguments: given }) =>
    name === 'submit' ? [] : Object.values(JSON.parse(given)),
  );
  return new Set(
    texts.flatMap((text) => [`${text}`, ...`${text}`.split(/[\s;|&'"()<>]+/)]).map((word) => word.replace(/^\.\//, '')),
  );
}

/** Intake's notes, and the task's own files that intake has read, as they are now. They spare the implementer a turn. */
export async function whatIntakeFound(
  { build, share }: Briefing,
  allowed: string[],
  start?: string,
): Promise<string[]> {
  const intake = await build.latest('intake');
  if (!intake || !start) return [];
  const words = await wordsInCalls(build);
  const paths = words.size > 0 ? await build.clone.list(start, '', true) : [];
  const files: string[] = [];
  for (const path of paths.filter((each) => words.has(each) && isAllowed(allowed, each))) {
    const text = await build.clone.read(start, path);
    const fits = text && text.length <= Math.min(LONGEST_FILE, share / MOST_FILES) && !/[\0\ufffd]/.test(text);
    if (fits && files.length < MOST_FILES) files.push(tag('file', `${path}\n${text}`));
  }
  return [tag('intake', await build.excerpt(intake.notes ?? '', share / 4)), ...files];
}
