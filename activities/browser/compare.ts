import type { Scene, Tour } from './driver/messages.mjs';

export interface Comparison {
  /** Why this is no pass, although nothing failed. */
  reason?: string | undefined;
  problems: string[];
  warnings: string[];
}

/** Ports, hashes and line numbers differ between two runs of the same fault. */
const steady = (fault: string) => fault.split('\n')[0]?.replace(/\d+/g, '') ?? '';

const nameOf = ({ route, state }: Scene) => (state ? `${route} (${state})` : route);

/** Judges a tour against the same tour before the task. The plain scenes come first in both, and in the same order. */
export function compare(scenes: Scene[], after: Tour, before: Tour): Comparison {
  const { stop } = after;
  if (stop) {
    const broke = stop.kind !== 'absent' && (!before.stop || (stop.kind === 'server' && before.stop.kind === 'absent'));
    return broke ? { problems: [stop.text], warnings: [] } : { reason: stop.text, problems: [], warnings: [] };
  }

  const [problems, warnings, unseen] = [new Set<string>(), new Set<string>(), [] as string[]];
  const told = new Set<string>();
  let seen = 0;
  for (const [index, scene] of scenes.entries()) {
    const sight = after.sights[index];
    const old = before.sights[scenes.findIndex(({ route }) => route === scene.route)];
    const wasOpen = old && !old.unseen;
    if (sight?.unseen === 'missing' && (wasOpen || !scene.guessed)) problems.add(`${scene.route} answers 404.`);
    if (sight?.unseen === 'locked') unseen.push(scene.route);
    if (!sight || sight.unseen) continue;
    seen++;
    const known = new Set(wasOpen ? old.faults.map(steady) : []);
    for (const fault of sight.faults) {
      if (told.has(`${scene.route} ${fault}`)) continue;
      told.add(`${scene.route} ${fault}`);
      if (known.has(steady(fault))) warnings.add(`${scene.route}, as before the task: ${fault}`);
      else problems.add(`${nameOf(scene)}: ${fault}`);
    }
    for (const remark of sight.remarks) warnings.add(`${scene.route}: ${remark}`);
  }
  const locked = `a sign-in is needed for ${[...new Set(unseen)].join(', ')}. Configure signIn.`;
  const none = 'none of the routes that were guessed has a page. Name them in the setting routes.';
  const reason = problems.size > 0 ? undefined : unseen.length > 0 ? locked : seen === 0 ? none : undefined;
  return { reason, problems: [...problems], warnings: [...warnings] };
}
