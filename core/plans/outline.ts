import type { Section } from './markdown.js';

// The headings that an architecture must have.

const OUTLINE: Record<string, string[]> = {
  overview: [],
  frontend: ['layout', 'components', 'state', 'styling'],
  backend: ['services', 'api', 'persistence'],
  'data-model': ['entities', 'migrations'],
  security: ['auth', 'input-validation', 'secrets'],
  infrastructure: ['deployment', 'caching', 'background-jobs', 'env-vars'],
  scope: [],
  'out-of-scope': [],
};

export interface OutlineProblem {
  anchor: string;
  problem: string;
}

const NOT_APPLICABLE = /^(n\/a|not applicable)\b/i;
const NOTHING_STORED = /^(none|no persistence|nothing is (stored|persisted))\b/i;

/** An app without a backend has no Persistence section to say whether it stores anything. */
const namesAStore = ({ body = '' }: Partial<Section> = {}) =>
  /\b(sqlite|indexeddb|localstorage|core ?data|realm|database)\b/i.test(body) &&
  !/\b(no|not|nothing|none|n\/a)\b/i.test(body);

export const isNotApplicable = (section?: Section): boolean => NOT_APPLICABLE.test(section?.body ?? '');

export const sectionAt = (sections: Section[], anchor: string) => sections.find((section) => section.anchor === anchor);

/** The section for what a person sees: `#frontend`, or `#app` for a product that runs on the device. */
export const frontOf = (sections: Section[]) => sectionAt(sections, '#frontend') ?? sectionAt(sections, '#app');

/** The anchors that this architecture must have, in order. A heading that is N/A as a whole needs no subsections. */
export function requiredAnchors(sections: Section[]): string[] {
  const at = (anchor: string) => sectionAt(sections, anchor);
  const front = frontOf(sections)?.anchor ?? '#frontend';
  const onDevice = front === '#app' && !at('#backend');
  const store = at('#backend/persistence');
  const storesNothing = onDevice
    ? !['#app/state', '#data-model', '#data-model/entities'].some((anchor) => namesAStore(at(anchor)))
    : [at('#backend'), store].some(isNotApplicable) || NOTHING_STORED.test(store?.body ?? '');
  return Object.entries(OUTLINE)
    .flatMap(([name, below]) => {
      const top = name === 'frontend' ? front : `#${name}`;
      if (name === 'backend' && onDevice) return [];
      return [top, ...(isNotApplicable(at(top)) ? [] : below.map((each) => `${top}/${each}`))];
    })
    .filter((anchor) => anchor !== '#data-model/migrations' || !storesNothing);
}

/** Returns the fewest headings that must move to put them all in order. */
function outOfOrder(found: string[], wanted: string[]): string[] {
  const runs: string[][] = [];
  for (const anchor of found) {
    const before = runs.filter((run) => wanted.indexOf(run.at(-1) ?? '') < wanted.indexOf(anchor));
    runs.push([...(before.sort((a, b) => b.length - a.length)[0] ?? []), anchor]);
  }
  const longest = runs.sort((a, b) => b.length - a.length)[0] ?? [];
  return found.filter((anchor) => !longest.includes(anchor));
}

export function outlineFaults(sections: Section[]): OutlineProblem[] {
  const required = requiredAnchors(sections);
  const nameOf = (anchor: string) => anchor.replace(/^.*[#/]/, '');
  const absent = required
    .filter((anchor) => !sectionAt(sections, anchor))
    .map((anchor) => {
      const stray = sections.find((each) => nameOf(each.anchor) === nameOf(anchor) && !required.includes(each.anchor));
      const problem = stray
        ? `is misplaced: its heading stands at ${stray.anchor}, line ${stray.start}. Move it there, or add it.`
        : 'is missing. Add the heading, with "N/A" and a reason if it does not apply.';
      return { anchor, problem };
    });

  const tops = required.filter((anchor) => !anchor.includes('/'));
  const found = [...new Set(sections.map(({ anchor }) => anchor))].filter((anchor) => tops.includes(anchor));
  const misplaced = outOfOrder(found, tops).map((anchor) => ({
    anchor,
    problem: `is misplaced. The order is ${tops.join(', ')}.`,
  }));
  const unexplained = sections
    .filter((section) => isNotApplicable(section) && !/[\p{L}\p{N}]/u.test(section.body.replace(NOT_APPLICABLE, '')))
    .map(({ anchor }) => ({ anchor, problem: 'says N/A without a reason. Add the reason.' }));
  return [...absent, ...misplaced, ...unexplained];
}
