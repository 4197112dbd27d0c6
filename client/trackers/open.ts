import { readTracking } from '../../core/reports/tracker-state.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { retryThroughRestarts, type Session } from '../session.js';
import { type Layer, mergeLayers, userLayers } from '../settings/layers.js';
import type { Sources } from '../settings/resolve.js';
import { JIRA } from './settings.js';
import type { Labelled, Trackers } from './start.js';

interface Wanted {
  issue: string | undefined;
  from: string | undefined;
  flags: Layer;
  labelled?: Labelled | undefined;
  isNewWork?: boolean | undefined;
}

/** Opens a new build's trackers and reads its issue. Most builds have none, so that code is loaded lazily. */
export async function openTrackers(
  { installation, session, onProgress }: ClientContext,
  { issue, from, flags, labelled, isNewWork }: Wanted,
): Promise<Trackers | undefined> {
  const { env } = installation;
  const [environment, home] = await userLayers(installation);
  const read = <T>(work: (session: Session) => Promise<T>) => retryThroughRestarts({ installation, session }, work);
  const earlier = from ? await read(({ ledger }) => readTracking(ledger, from)) : undefined;
  const before = from ? ((await read(({ ledger }) => ledger.builds.settings(from))).sources as Sources) : undefined;
  const layers = [flags, before?.flags ?? {}, environment, before?.environment ?? {}, home];
  const { deliver, follow = false, followWait, trackerWait: waitMs = 20_000 } = mergeLayers(layers);
  // As a setting it applies to the builds that open a pull request, and must not stop the others.
  if (flags.follow && deliver !== 'pr')
    throw new InputError('--follow needs a pull request to follow. Add --deliver pr, or leave out --follow.');
  const wantsJira =
    JIRA.project.some((name) => env[name]?.trim()) || home.jira?.project !== undefined || earlier?.jira !== undefined;
  if (issue === undefined && deliver !== 'pr' && !wantsJira) return undefined;
  const pushed = from && (await read(({ ledger }) => ledger.content.get(from, 'tracker-write', 'tracker/pushed')));
  const { Trackers } = await import('./start.js');
  return Trackers.open({
    env,
    home,
    onProgress,
    issue,
    labelled,
    earlier,
    isNewWork,
    pushed,
    wantsJira,
    wantsPull: deliver === 'pr',
    follow: follow ? { follow, followWaitMs: followWait } : undefined,
    waitMs,
  });
}
