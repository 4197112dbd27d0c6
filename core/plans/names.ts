import type { Repository } from '../config/settings.js';

export const PLANS = 'docs/plans';

export const BRIEF = 'design-doc.md';
export const ARCHITECTURE = 'architecture.md';
export const SPRINT = 'sprint-tasks.md';
export const TARGETS = 'quality-targets.json';
export const VISUAL = 'visual-design-spec.md';
export const REFS = 'refs.json';
export const DECISIONS = 'decisions.jsonl';

/** What `refs.json` indexes. */
export const INDEXED = [BRIEF, ARCHITECTURE, SPRINT, TARGETS, VISUAL];
/** What a large build writes anew. It only reads the visual spec, and only adds to the decision log. */
export const WRITTEN = [BRIEF, ARCHITECTURE, SPRINT, TARGETS, REFS];

export const plansFolder = ({ plans = PLANS }: Repository): string => plans;

/** A plan document's bare name stands for its place in this build. Any other path is itself. */
export function placeOf(repository: Repository, name: string): string {
  if (WRITTEN.includes(name)) return `${plansFolder(repository)}/${name}`;
  return name === VISUAL || name === DECISIONS ? `${PLANS}/${name}` : name;
}
