import { slugOf } from '../../workflows/schemas/vocabulary.js';
import type { Ticket, TrackerState, Tracking } from '../ledger/tracking.js';

const ACTIVE = [
  /@(?=[\w\\])/,
  // An issue's number, or a command of Jira's smart commits, such as #done.
  /#(?=\d)|(?<!\S)#(?=[a-z])/,
  /\bGH\\?-(?=\d)/,
  /\/(?:issues|pull|discussions)\\?\/(?=\d)/,
  // An entity could spell any of these.
  /&(?=#|(?:commat|num|sol);)/,
];
const TRIGGERS = new RegExp(ACTIVE.map(({ source }) => source).join('|'), 'gi');

/**
 * Breaks whatever a tracker would take for a mention, a reference or a command, with a space of no width. Unlike a
 * backslash or backticks, that works in a title, in a commit message and whatever Markdown surrounds it.
 */
export const neutralizeMentions = (text: string): string => text.replace(TRIGGERS, '$&\u200b');

const keysIn = (project: string) => new RegExp(`\\b${project}-\\d+`, 'gi');

/** Also breaks the keys of the project's other issues: Jira ties work to each that it names, and a rule may close them. */
export function neutralizeForTrackers(
  { tracking, state }: { tracking: Tracking; state: TrackerState },
  text: string,
): string {
  if (!tracking.jira) return neutralizeMentions(text);
  const own = [tracking.jira.ticket?.key, state.epic?.key];
  return neutralizeMentions(text).replace(keysIn(tracking.jira.project), (key) =>
    own.includes(key.toUpperCase()) ? key : key.replace('-', '-\u200b'),
  );
}

/** Markdown without its HTML comments, which whoever approved the issue has not seen. Those in code are shown, and stay. */
export const visible = (markdown: string): string =>
  markdown
    .replace(/(```[\s\S]*?```|^~~~[\s\S]*?^~~~|`[^`\n]*`)|<!--[\s\S]*?-->|(?<=^ {0,3})<!--[\s\S]*/gm, '$1')
    .trim();

/** The branch of a pull request for work that has a key in Jira. */
export const keyedBranch = ({ key, kind }: Pick<Ticket, 'key' | 'kind'>, title: string): string =>
  `${kind === 'bug' || /^fix\b/i.test(title) ? 'fix' : 'feat'}/${key}-${slugOf(title.replace(keysIn(key.replace(/-\d+$/, '')), ''))}`;

/** The name, or else the first of NAME-2, NAME-3 and so on, that is not taken. */
export async function freeName(name: string, isTaken: (name: string) => Promise<boolean> | boolean): Promise<string> {
  let free = name;
  for (let number = 2; await isTaken(free); number++) free = `${name}-${number}`;
  return free;
}
