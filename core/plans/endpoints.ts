import { graphProblems } from '../../workflows/rules/graph.js';
import type { DesignedTask } from '../../workflows/schemas/plan.js';
import { proseOf, sectionsOf } from './markdown.js';
import { sectionAt } from './outline.js';

export interface Endpoint {
  /** Such as `POST /orders`. */
  name: string;
  /** The features that it belongs to. */
  provides: string[];
  /** The other features that call it. */
  consumes: string[];
}

const ROUTE = /\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|WS)[\s`*|]+(\/[^\s`*|?(),;]*)/;
const MARKUP = /^[\s#>*+|`_-]*(\d+[.)])?[\s*`_]*/;

export function endpointName(text: string): string {
  const [, method, path = ''] = ROUTE.exec(text) ?? [];
  return method
    ? `${method} ${path.replace(/[.:]+$/, '')}`
    : text
        .replace(/\((provides|consumes):.*/i, '')
        .replace(/[`*|]/g, '')
        .trim();
}

/** The endpoints under `#backend/api`: each line that is annotated, or that begins with a method and a path. */
export function endpointsOf(architecture: string): Endpoint[] {
  const section = sectionAt(sectionsOf(architecture), '#backend/api');
  const found = new Map<string, Endpoint>();
  for (const line of section ? proseOf(architecture, section).map((each) => each.replace(MARKUP, '')) : []) {
    const named = (word: string) =>
      [...line.matchAll(new RegExp(`\\(${word}:([^)]*)\\)`, 'gi'))].flatMap(
        ([, list]) => list?.match(/[^\s,`*]+/g) ?? [],
      );
    const [provides, consumes] = [named('provides'), named('consumes')];
    if (provides.length + consumes.length === 0 && ROUTE.exec(line)?.index !== 0) continue;
    // An annotation on a line of its own belongs to the endpoint before it.
    const name = endpointName(line) || ([...found.keys()].at(-1) ?? '');
    const known = found.get(name) ?? { name, provides: [], consumes: [] };
    found.set(name, { name, provides: [...known.provides, ...provides], consumes: [...known.consumes, ...consumes] });
  }
  return [...found.values()];
}

export function endpointFaults(endpoints: Endpoint[], features: string[]): string[] {
  const faults = endpoints.flatMap(({ name, provides, consumes }) => [
    ...(provides.length === 0 ? [`The endpoint ${name} has no "(provides: feature)" on its line.`] : []),
    ...[...provides, ...consumes]
      .filter((feature) => !features.includes(feature))
      .map((feature) => `The endpoint ${name} names "${feature}", but the features are: ${features.join(', ')}.`),
  ]);
  if (faults.length > 0) return faults;
  const needs = features.map((id) => ({
    id,
    dependsOn: endpoints
      .filter(({ provides, consumes }) => consumes.includes(id) && !provides.includes(id))
      .flatMap(({ provides }) => provides),
  }));
  return graphProblems(needs).map(
    (fault) => `Features consume each other's endpoints, so none could be built first. ${fault}`,
  );
}

/** Makes each feature's tasks depend on the tasks that build the endpoints that it consumes. */
export function orderByEndpoints(tasks: DesignedTask[], endpoints: Endpoint[]): DesignedTask[] {
  const buildersOf = ({ name, provides }: Endpoint) => {
    const named = tasks.filter((task) => task.endpoints.map(endpointName).includes(name));
    return named.length > 0 ? named : tasks.filter(({ features }) => features.some((each) => provides.includes(each)));
  };
  return tasks.map((task) => {
    const consumed = endpoints.filter(({ provides, consumes }) =>
      task.features.some((each) => consumes.includes(each) && !provides.includes(each)),
    );
    const builders = consumed.flatMap(buildersOf).filter((other) => other !== task);
    return { ...task, dependsOn: [...new Set([...task.dependsOn, ...builders.map(({ id }) => id)])] };
  });
}
