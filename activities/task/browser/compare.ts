import type { DriverResult, PageReport, PageScenario } from './driver/messages.mjs';
import type { ScenarioPlan } from './scenarios.js';

interface Comparison {
  /** Why the check counts as skipped, although nothing failed. */
  reason?: string | undefined;
  problems: string[];
  warnings: string[];
  /** The warnings that are about the pages, not about the check. */
  findings: string[];
}

interface CompareOptions {
  /** An earlier attempt of the task has already failed because its new dev server did not start. */
  serverFailedBefore: boolean;
  hasSignIn: boolean;
}

/** Positions, hashes and selectors differ between two runs of the same fault. */
const normalize = (fault: string) =>
  (fault.split('\n')[0] ?? '')
    .replace(/^(Accessibility: .*), at .*/, '$1')
    .replace(/:\d+|\?\S*|\b(?=\w*\d)\w{8,}\b/g, '');

const nameOf = ({ route, state }: PageScenario) => (state ? `${route} (${state})` : route);

/** The faults that a page had before. A new page shares a layout with the others, so it is compared with all of them. */
function knownFaults(old: PageReport | undefined, before: DriverResult): string[] {
  const reports = old && !old.unseen ? [old] : before.sights.filter(({ unseen }) => !unseen);
  return reports.flatMap(({ faults }) => faults.map(normalize));
}

/** Compares the pages after a task with those before it. Both begin with the plain page loads, in the same order. */
export function compare(
  { scenarios, own, omitted }: ScenarioPlan,
  after: DriverResult,
  before: DriverResult,
  { serverFailedBefore, hasSignIn }: CompareOptions,
): Comparison {
  const { stop } = after;
  if (stop) {
    // A new server may need what no task can give it, such as a database.
    const isNew = stop.kind === 'server' && before.stop?.kind === 'absent' && !serverFailedBefore;
    const broke = stop.kind !== 'absent' && (!before.stop || isNew);
    return broke
      ? { problems: [stop.text], warnings: [], findings: [] }
      : { reason: stop.text, problems: [], warnings: [], findings: [] };
  }

  const [problems, warnings, reported] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const findings = new Set<string>();
  const warn = (warning: string, finding = warning) => {
    warnings.add(warning);
    findings.add(finding);
  };
  const unseen = { locked: new Set<string>(), broken: new Set<string>(), missing: new Set(omitted) };
  const neverWorked = before.sights.some((old) => old.unseen === 'broken') && before.sights.every((old) => old.unseen);
  let seen = 0;
  for (const [index, scenario] of scenarios.entries()) {
    const { route } = scenario;
    const report = after.sights[index];
    const old = before.sights[scenarios.findIndex((other) => other.route === route)];
    const wasOpen = old && !old.unseen;
    if (!report) continue;
    if (report.unseen === 'missing' && (wasOpen || !scenario.guessed)) problems.add(`${route} answers 404.`);
    else if (report.unseen === 'locked' && wasOpen && hasSignIn)
      problems.add(`${route} now turns the signed-in user away.`);
    else if (report.unseen && (report.unseen !== 'broken' || old?.unseen === 'broken' || neverWorked)) {
      if (own.includes(route) || (own.length === 0 && report.unseen !== 'missing')) unseen[report.unseen].add(route);
    } else {
      if (scenario.state === '') seen++;
      const known = knownFaults(old, before);
      const isOthers = before.stop && before.stop.kind !== 'absent' && !own.includes(route);
      for (const fault of report.faults) {
        const at = known.indexOf(normalize(fault));
        if (at >= 0 && fault.startsWith('Accessibility')) known.splice(at, 1);
        if (reported.has(`${route} ${fault}`)) continue;
        reported.add(`${route} ${fault}`);
        if (at >= 0) warn(`${route}, as before the task: ${fault}`, `${route}: ${fault}`);
        else if (isOthers) warn(`${route}, with no baseline: ${fault}`);
        else problems.add(`${nameOf(scenario)}: ${fault}`);
      }
      for (const host of report.unreachedHosts ?? [])
        warnings.add(`${route}: It asks ${host}, which the check does not reach.`);
      for (const remark of report.remarks) warn(`${route}: ${remark}`);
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
