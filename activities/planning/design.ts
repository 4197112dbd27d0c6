import type { BuildContext } from '../../core/context/build-context.js';
import { endpointFaults, endpointsOf } from '../../core/plans/endpoints.js';
import { proseOf, type Section, sectionsOf } from '../../core/plans/markdown.js';
import { ARCHITECTURE, BRIEF, placeOf, plansFolder, TARGETS } from '../../core/plans/names.js';
import { frontOf, isNotApplicable, requiredAnchors, sectionAt } from '../../core/plans/outline.js';
import { describeFault, indexDocuments } from '../../core/plans/refs.js';
import type { Activity } from '../runtime/activity.js';
import { parseTargets } from './targets.js';

// What code reads in the product brief and the architecture, and what it asks of their authors.

export const readPlanDoc = async ({ clone, repository }: BuildContext, commit: string, name: string): Promise<string> =>
  (await clone.read(commit, placeOf(repository, name))) ?? '';

const featureSections = (brief: string) => sectionsOf(brief).filter(({ anchor }) => /^#features\/[^/]+$/.test(anchor));
const nameOf = ({ anchor }: Section) => anchor.replace('#features/', '');

export const readFeatures = async (build: BuildContext, commit: string): Promise<string[]> =>
  featuresOf(await readPlanDoc(build, commit, BRIEF));

export const featuresOf = (brief: string): string[] => featureSections(brief).map(nameOf);

const indexFaults = (documents: Record<string, string>) => indexDocuments(documents).faults.map(describeFault);

function emptyFaults(name: string, sections: Section[], anchors: string[]): string[] {
  return sections
    .filter(({ anchor, start, end }) => anchors.includes(anchor) && start === end)
    .map(({ anchor }) => `${name}${anchor} is empty.`);
}

export function briefFaults(brief: string): string[] {
  const sections = sectionsOf(brief);
  const required = ['#users', '#features', '#scope'];
  const features = featureSections(brief);
  return [
    ...indexFaults({ [BRIEF]: brief }),
    ...required.filter((anchor) => !sectionAt(sections, anchor)).map((anchor) => `${BRIEF}${anchor} is missing.`),
    ...(features.length === 0 ? [`${BRIEF}#features needs a subsection for each feature.`] : []),
    ...features
      .filter((feature) => feature.heading !== nameOf(feature))
      .map((feature) => `The feature "${feature.heading}" needs a kebab-case heading, such as ${nameOf(feature)}.`),
    ...emptyFaults(BRIEF, sections, [...required, ...features.map(({ anchor }) => anchor)]),
  ];
}

export function architectureFaults(architecture: string, targets: string, features: string[]): string[] {
  const sections = sectionsOf(architecture);
  const endpoints = endpointsOf(architecture);
  const lacks = (anchor: string, isThere: (text: string) => boolean, what: string) => {
    const section = sectionAt(sections, anchor);
    if (!section || isNotApplicable(section) || isThere(proseOf(architecture, section).join('\n'))) return [];
    return [`${ARCHITECTURE}${anchor} must ${what}.`];
  };
  const hasEndpoints = () => endpoints.length > 0;
  const columns = 'Name, Service, Secret and Required';
  const hasColumns = (text: string) => [/name/i, /service/i, /secret/i, /required/i].every((word) => word.test(text));
  return [
    ...indexFaults({ [ARCHITECTURE]: architecture, [TARGETS]: targets }),
    ...emptyFaults(ARCHITECTURE, sections, requiredAnchors(sections)),
    ...lacks(`${frontOf(sections)?.anchor}/layout`, (text) => /public/i.test(text), 'say whether anything is public'),
    ...lacks('#backend/api', hasEndpoints, 'list each endpoint on a line of its own, outside code blocks'),
    ...lacks('#infrastructure/env-vars', hasColumns, `have a table with the columns ${columns}`),
    ...endpointFaults(endpoints, features),
    ...parseTargets(targets).faults,
  ];
}

const INTERFACE_FILE = /\.(html?|[jt]sx|vue|svelte|s?css|astro)$/;

export const readDesign: Activity<'readDesign'> = async (build, { tip }) => {
  const sections = sectionsOf(await readPlanDoc(build, tip, ARCHITECTURE));
  const front = frontOf(sections);
  const isDesigned = front && ![front, sectionAt(sections, `${front.anchor}/layout`)].some(isNotApplicable);
  const changes = await build.clone.changes(build.repository.base, tip);
  return {
    folder: plansFolder(build.repository),
    targets: parseTargets(await readPlanDoc(build, tip, TARGETS)).targets,
    hasInterface: isDesigned || changes.some(({ path }) => INTERFACE_FILE.test(path)),
  };
};
