import { posix } from 'node:path';
import { type BuildContext, STORED } from '../../core/context/build-context.js';
import { isTest, LOCK_FILES } from '../../core/ecosystems/paths.js';
import { readAnswers } from '../../core/reports/rounds.js';
import { readTracking } from '../../core/reports/tracker-state.js';
import { findChecks } from '../checks/commands.js';
import { describeOldFailure } from '../checks/describe.js';
import { readRuns } from '../checks/earlier-runs.js';
import { tag, withIntro } from './prompt.js';
import type { Briefing } from './role.js';

// Parts of opening messages that several roles share.

const MAX_LISTED = 150;
const MANY_TESTS = 30;
const SHOWN_TESTS = 5;

export const attachmentPath = (name: string): string => `${STORED}context/${name}`;

/** Whoever judges a round must know why its implementer left an item alone. */
async function answersSoFar({ ledger, id }: BuildContext): Promise<string> {
  const items = (await readTracking(ledger, id))?.github?.round?.items ?? [];
  if (items.length === 0) return '';
  const answerTo = await readAnswers(ledger, id);
  const lines = items.flatMap((_, index) => (answerTo(index + 1) ? `Item ${index + 1}: ${answerTo(index + 1)}` : []));
  return withIntro("The implementer's answers, which will be posted:", lines);
}

/** The user's own words: the goal, what it follows on from, and what they have said on cards. */
export async function userWords({ build, share }: Briefing): Promise<string[]> {
  const earlier = await build.latest('earlier-build');
  const comments = await build.latest('comments');
  const attached = (await build.latest('attachments')) ?? [];
  const cards = await build.ledger.builds.cards(build.id);
  const notes = cards.flatMap(({ kind, question, answer, ofPlan }) => {
    if (!answer?.note || answer.option === 'cancel') return [];
    if (kind === 'clarification') return `Asked: ${question}\nAnswered: ${answer.note}`;
    return answer.option === 'revise' ? `Asked for after seeing the ${ofPlan ? 'plan' : 'result'}: ${answer.note}` : [];
  });
  return [
    tag('earlier_build', earlier && (await build.excerpt(`Its goal: ${earlier.goal}\n\n${earlier.report}`, share / 4))),
    tag('goal', await build.excerpt(build.record.goal, share)),
    tag('comments', comments && (await build.excerpt(comments, share / 2))),
    tag('reply', await answersSoFar(build)),
    tag('attachments', withIntro('The user attached these, which read opens:', attached.map(attachmentPath))),
    tag('user_notes', notes.join('\n\n')),
  ];
}

/** What the user has chosen and written on a task's cards, and what was ruled without them. A sub-task has its parent's too. */
export async function taskNotes({ build }: Briefing, task: string): Promise<string> {
  const cards = await build.ledger.builds.cards(build.id);
  const isAbout = (id?: string) => `${task}.`.startsWith(`${id}.`);
  const rulings = await build.ledger.content.events(build.id, { kind: 'ruling' });
  const ruled = rulings.filter((event) => isAbout(event.task)).map(({ text }) => text);
  const notes = cards.flatMap(({ task: about, question, options, answer, kind }) => {
    if (!isAbout(about) || !answer) return [];
    const label = options.find(({ id }) => id === answer.option)?.label;
    return [kind === 'decision' ? `${question} The user chose: ${label}` : [], answer.note || []].flat();
  });
  return [tag('user_notes', notes), tag('precedents', ruled)].filter(Boolean).join('\n\n');
}

/** The checks that an implementer's work must pass, and how they failed on the base. */
export async function checksToPass({ build }: Briefing, checksFrom: string | null): Promise<string> {
  const { base } = build.repository;
  const checks = await findChecks(build, checksFrom, base);
  const old = (await readRuns(build, base, checks)).filter(({ outcome }) => outcome === 'failed');
  const advice = old.length > 0 ? ['Only new failures count. Leave the old ones, unless your task is about them.'] : [];
  return tag('checks', [...checks.map((check) => `- ${check}`), ...old.map(describeOldFailure), ...advice].join('\n'));
}

/** Many tests in one folder are shown by a few of them, which is enough to tell how a new one is named. */
export function withFewerTests(paths: string[]): string[] {
  const counts = new Map<string, number>();
  for (const folder of paths.filter(isTest).map(posix.dirname)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const seen = new Map<string, number>();
  return paths.flatMap((path) => {
    const folder = posix.dirname(path);
    const total = counts.get(folder) ?? 0;
    if (total <= MANY_TESTS || !isTest(path)) return path;
    const index = seen.get(folder) ?? 0;
    seen.set(folder, index + 1);
    if (index < SHOWN_TESTS) return path;
    return index === SHOWN_TESTS ? `and ${total - SHOWN_TESTS} more tests in ${folder}` : [];
  });
}

/** The project's files; or, if they are many, its folders as deep as fits. */
export async function fileList({ build }: Briefing, commit = build.repository.base): Promise<string> {
  const paths = await build.clone.list(commit, '', true);
  if (paths.length === 0) return tag('files', 'None: this is a new project.');
  let lines = withFewerTests(paths);
  for (let depth = 3; lines.length > MAX_LISTED && depth > 0; depth--) {
    const counts = new Map<string, number>();
    for (const path of paths) {
      const names = path.split('/');
      const shown = names.length > 1 ? `${names.slice(0, Math.min(depth, names.length - 1)).join('/')}/` : path;
      counts.set(shown, (counts.get(shown) ?? 0) + 1);
    }
    lines = [...counts].map(([shown, count]) => (shown.endsWith('/') ? `${shown} (${count} files)` : shown));
  }
  return tag('files', [...lines.slice(0, MAX_LISTED), ...(lines.length > MAX_LISTED ? ['and more'] : [])].join('\n'));
}

export async function readableDiff({ build, share }: Briefing, from: string, to: string, alsoOmit: string[] = []) {
  const omit = [...Object.keys(LOCK_FILES), ...alsoOmit];
  const locks = (await build.clone.changedPaths(from, to)).filter((path) =>
    omit.some((name) => `/${path}`.endsWith(`/${name}`)),
  );
  const diff = build.mask((await build.clone.diff(from, to, { omit })).toString());
  const note = locks.length > 0 ? `Also changed, and not shown: ${locks.join(', ')}` : '';
  return (await build.excerpt(diff, share)) + note;
}
