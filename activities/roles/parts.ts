import { STORED } from '../../core/context/build-context.js';
import { LOCK_FILES } from '../../core/ecosystems/paths.js';
import { findChecks } from '../checks/commands.js';
import { tag, withIntro } from './prompt.js';
import type { Briefing } from './role.js';

// Parts of opening messages that several roles share.

const MAX_LISTED = 150;

export const attachmentPath = (name: string): string => `${STORED}context/${name}`;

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

/** AGENTS.md, or else CLAUDE.md, of the root and of the project's folder. They come from the base, which no agent can change. */
export async function repositoryRules({ build, share }: Briefing): Promise<string> {
  const { clone, repository } = build;
  const texts: string[] = [];
  for (const folder of new Set([clone.fromRoot('') || '.', '.'])) {
    for (const name of ['AGENTS.md', 'CLAUDE.md']) {
      const text = (await clone.read(repository.base, `${folder}/${name}`))?.trim();
      // One of the two is often only a link to the other.
      if (!text || /^@?(\.\/)?(AGENTS|CLAUDE)\.md$/.test(text)) continue;
      texts.push(text);
      break;
    }
  }
  return tag('repository_rules', await build.excerpt(texts.join('\n\n'), share / 2));
}

/** The instructions that apply only to some paths, for a task with these paths or globs. */
export async function taskRules({ build, share }: Briefing, paths: string[]): Promise<string> {
  const folders = paths.flatMap((path) => path.split('/').map((_, end, names) => names.slice(0, end).join('/')));
  const texts: string[] = [];
  for (const folder of new Set(folders.filter(Boolean))) {
    const text = await build.clone.read(build.repository.base, `${folder}/AGENTS.md`);
    if (text) texts.push(`From ${folder}/AGENTS.md:\n${text.trim()}`);
  }
  return tag('task_rules', await build.excerpt(texts.join('\n\n'), share / 2));
}

/** The checks that an implementer's work must pass. */
export async function checksToPass({ build }: Briefing, checksFrom: string | null): Promise<string> {
  return tag('checks', await findChecks(build, checksFrom, build.repository.base));
}

/** The project's files; or, if they are many, its folders as deep as fits. */
export async function fileList({ build }: Briefing, commit = build.repository.base): Promise<string> {
  const paths = await build.clone.list(commit, '', true);
  if (paths.length === 0) return tag('files', 'None: this is a new project.');
  let lines = paths;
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
  const locks = (await build.clone.changes(from, to))
    .map(({ path }) => path)
    .filter((path) => omit.some((name) => `/${path}`.endsWith(`/${name}`)));
  const diff = build.mask((await build.clone.diff(from, to, { omit })).toString());
  const note = locks.length > 0 ? `Also changed, and not shown: ${locks.join(', ')}` : '';
  return (await build.excerpt(diff, share)) + note;
}
