import type { Repository } from '../../core/config/settings.js';
import { Checkout } from '../../core/git/checkout.js';
import type { Clone } from '../../core/git/clone.js';
import { describeDropped, everHeld, fetchTarget, findDropped, heldAtStart, sharedWith } from '../../core/git/target.js';

/**
 * For a build that continues an earlier one: the commits of its base that the target has held, and a description of the
 * first that it has dropped. The target may have taken the earlier build's own commits too, and then dropped those.
 */
export async function compareWithTarget(
  clone: Clone,
  { location, remote, base, target }: Repository,
  earlier: Repository,
  wasMerged: boolean,
): Promise<{ held: string[]; dropped?: string }> {
  const known = [...heldAtStart(earlier), ...(wasMerged ? [base] : [])];
  if (target === null) return { held: known };
  const checkout = new Checkout(location, clone.env);
  const fetched = await fetchTarget(clone, location, target);
  const now = 'commit' in fetched ? fetched.commit : undefined;
  const since = [await sharedWith(clone, base, now ? [now] : []), remote ? [] : await everHeld(checkout, target, base)];
  const held = [...new Set([...known, ...since.flat()])];
  const dropped = now && (await findDropped(remote ? clone : checkout, held, now));
  return { held, ...(dropped && { dropped: describeDropped(target, dropped) }) };
}
