import type { DriverResult, PageReport, PageScenario } from './driver/messages.mjs';
import type { Itinerary } from './scenes.js';

export interface Comparison {
  /** Why this is no pass, although nothing failed. */
  reason?: string | undefined;
  problems: string[];
  warnings: string[];
  /** The warnings that are about the pages, not about the check. */
  findings: string[];
}

export interface Circumstances {
  /** The task has been told once already that a dev server of its own making does not start. */
  wasTold: boolean;
  hasSignIn: boolean;
}

/** Positions, hashes and selectors differ between two runs of the same fault. */
const steady = (fault: string) =>
  (fault.split('\n')[0] ?? '')
    .replace(/^(Accessibility: .*), at .*/, '$1')
    .replace(/:\d+|\?\S*|\b(?=\w*\d)\w{8,}\b/g, '');

const nameOf = ({ route, state }: PageScenario) => (state ? `${route} (${state})` : route);

/** What a page had wrong before. One that is new shares a layout with the others, so it is held against them all. */
function knownFaults(old: PageReport | undefined, before: DriverResult): string[] {
  const sights = old && !old.unseen ? [old] : before.sights.filter(({ unseen }) => !unseen);
  return sights.flatMap(({ faults }) => faults.map(steady));
}

/** Judges a tour against the same tour before the task. The plain scenes come first in both, and in the same order. */
export function compare(
  { scenes, own, left }: Itinerary,
  after: DriverResult,
  before: DriverResult,
  { wasTold, hasSignIn }: Circumstances,
): Comparison {
  const { stop } = after;
  if (stop) {
    // A new server may need what no task can give it, such as a database.
    const isNew = stop.kind === 'server' && before.stop?.kind === 'absent' && !wasTold;
    const broke = stop.kind !== 'absent' && (!before.stop || isNew);
    return broke
      ? { problems: [stop.text], warnings: [], findings: [] }
      : { reason: stop.text, problems: [], warnings: [], findings: [] };
  }

  const [problems, warnings, told] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const findings = new Set<string>();
  const warn = (warning: string, finding = warning) => {
    warnings.add(warning);
    findings.add(finding);
  };
  const unseen = { locked: new Set<string>(), broken: new Set<string>(), missing: new Set(left) };
  const neverWorked = before.sights.some((old) => old.unseen === 'broken') && before.sights.every((old) => old.unseen);
  let seen = 0;
  for (const [index, scene] of scenes.entries()) {
    const { route } = scene;
    const sight = after.sights[index];
    const old = before.sights[scenes.findIndex((other) => other.route === route)];
    const wasOpen = old && !old.unseen;
    if (!sight) continue;
    if (sight.unseen === 'missing' && (wasOpen || !scene.guessed)) problems.add(`${route} answers 404.`);
    else if (sight.unseen === 'locked' && wasOpen && hasSignIn)
      problems.add(`${route} now turns the signed-in user away.`);
    else if (sight.unseen && (sight.unseen !== 'broken' || old?.unseen === 'broken' || neverWorked)) {
      if (own.includes(route) || (own.length === 0 && sight.unseen !== 'missing')) unseen[sight.unseen].add(route);
    } else {
      if (scene.state === '') seen++;
      const known = knownFaults(old, before);
      const isOthers = before.stop && before.stop.kind !== 'absent' && !own.includes(route);
      for (const fault of sight.faults) {
        const at = known.indexOf(steady(fault));
        if (at >= 0 && fault.startsWith('Accessibility')) known.splice(at, 1);
        if (told.has(`${route} ${fault}`)) continue;
        told.add(`${route} ${fault}`);
        if (at >= 0) warn(`${route}, as before the task: ${fault}`, `${route}: ${fault}`);
        else if (isOthers) warn(`${route}, with no baseline: ${fault}`);
        else problems.add(`${nameOf(scene)}: ${fault}`);
      }
      for (const host of sight.unreachedHosts ?? [])
        warnings.add(`${route}: It asks ${host}, which the check does not reach.`);
      for (const remark of sight.remarks) warn(`${route}: ${remark}`);
    }
  }

  const listed = (routes: Set<string>) => [...routes].join(', ');
  const reasons = [
    unseen.locked.size > 0 &&
      `a sign-in is needed for ${listed(unseen.locked)}. ${hasSignIn ? 'That of signIn is not enough' : 'Configure signIn'}.`,
    unseen.broken.size > 0 &&
      `${listed(unseen.broken)} did not load before the task either. It may need --allow for a database or a variable.`,
    (unseen.missing.size > 0 || seen === 0) &&
      `no page was opened for ${listed(unseen.missing) || 'the change'}. Name real ones in the setting routes.`,
  ];
  if (own.length === 0 && seen > 0)
    warnings.add('No route is known for the changed files, so the pages that were opened may not show them.');
  return {
    reason: problems.size > 0 ? undefined : reasons.find(Boolean) || undefined,
    problems: [...problems],
    warnings: [...warnings],
    findings: [...findings],
  };
}
