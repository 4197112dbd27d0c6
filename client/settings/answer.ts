import { masker, readSecrets, writeSecrets } from '../../core/config/secrets.js';
import type { Allowances, Settings } from '../../core/config/settings.js';
import type { BuildRecord } from '../../core/ledger/store.js';
import { Installation, pick } from '../../worker/installation.js';
import { isQuestion } from '../../workflows/rules/cards.js';
import type { Card, Decision } from '../../workflows/schemas/card.js';
import { TIERS } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import type { Session } from '../session.js';
import { openClone, workersEndpoints } from '../team.js';
import { describeChanges } from './changes.js';
import type { Layer } from './layers.js';
import { type Resolved, type ResolveOptions, resolveSettings } from './resolve.js';
import { userEnvironment } from './user.js';

// How an answer to a card changes a build's settings.

const LOCATION_VARIABLES = /^(HOME|NIGHTYARD_(HOME|CACHE|DATABASE_URL|LOCAL_WORKER)|TEMPORAL_.*)$/;

export interface Answerer {
  /** Receives each change of a setting, and what became of a note that no agent is given. */
  onProgress(line: string): void;
  fromShell: boolean;
}

type FixContext = Omit<ResolveOptions, 'user' | 'earlier'> & { earlier: NonNullable<ResolveOptions['earlier']> };

function resolveInShell(options: FixContext): Promise<Resolved> {
  const { earlier, flags, keepsEndpoint } = options;
  const { tiers } = earlier.settings;
  const keepsModels = tiers.standard.api === 'replay' || (keepsEndpoint && (flags.model ?? flags.price) === undefined);
  const models = keepsModels ? { tiers, keys: earlier.secrets.keys } : undefined;
  return resolveSettings({ ...options, user: userEnvironment(options.installation), models });
}

/** A daemon's environment is not the user's, so this rereads the settings files and keeps what a shell gave. */
async function resolveWithoutShell(options: FixContext): Promise<Resolved> {
  const { settings, secrets } = options.earlier;
  const resolved = await resolveSettings({
    ...options,
    installation: new Installation(pick(options.installation.env, LOCATION_VARIABLES)),
    user: settings.user,
    models: { tiers: settings.tiers, keys: secrets.keys },
  });
  const { variables, mcpServers, webhook } = resolved.secrets;
  const masked = [...new Set([...secrets.masked, ...resolved.secrets.masked])];
  return { ...resolved, secrets: { ...secrets, variables, masked, mcpServers, webhook } };
}

/** When a person answers a colleague's card, only their flags change the build, not their files or shell. */
function applyOnlyFlags(before: Settings, now: Settings, flags: Layer): Settings {
  const both = <T>(of: (allow: Allowances) => T[]) => [...new Set([...of(before.allow), ...of(now.allow)])];
  const allow = {
    copies: both(({ copies }) => copies),
    paths: both(({ paths }) => paths),
    variables: both(({ variables }) => variables),
    hosts: both(({ hosts }) => hosts),
    ports: both(({ ports }) => ports),
  };
  return {
    ...before,
    ...((flags.model ?? flags.price) !== undefined && { tiers: now.tiers }),
    ...(flags.checks && { checks: now.checks, checksWereDetected: undefined }),
    ...(flags.setup !== undefined && { setup: now.setup }),
    ...(flags.allow && { allow }),
    sources: now.sources,
  };
}

/** Resolves and stores the settings again, if the card asks for a fix or the answer has flags. */
export async function storeSettings(
  session: Session,
  record: BuildRecord,
  card: Card,
  flags: Layer,
  { onProgress, fromShell }: Answerer,
): Promise<Pick<Decision, 'settings' | 'changes'>> {
  const { installation, ledger } = session;
  const { id, input, repository } = record;
  const isColleagues = input.origin !== undefined && input.origin !== installation.queues(await ledger.id()).host;
  const asksForFix = ['blocked', 'clarification'].includes(card.kind) && !isColleagues;
  if (!asksForFix && Object.keys(flags).length === 0) return {};

  const earlier = { settings: await ledger.builds.settings(id), secrets: readSecrets(installation.home, id) };
  const keepsEndpoint = isQuestion(card) || card.kind === 'decision';
  const clone = await openClone(session, record);
  const workerEndpoints = await workersEndpoints(installation, async () => session);
  const resolving = { installation, repository, clone, workerEndpoints, flags, earlier, keepsEndpoint, onProgress };
  const { secrets, ...resolved } = await (fromShell ? resolveInShell(resolving) : resolveWithoutShell(resolving));
  const settings = isColleagues ? applyOnlyFlags(earlier.settings, resolved.settings, flags) : resolved.settings;
  const moved = TIERS.find((tier) => settings.tiers[tier].endpoint !== earlier.settings.tiers[tier].endpoint);
  if (keepsEndpoint && moved)
    throw new InputError(
      `With --model or --price, your settings would move the build to ${settings.tiers[moved].endpoint}, and an answer to a question never changes the endpoint. Answer without them.`,
    );
  // A colleague's home holds none of the build's secrets, so there is nothing to compare theirs with.
  const changes = describeChanges(earlier, { settings, secrets: isColleagues ? earlier.secrets : secrets });
  writeSecrets(installation.home, id, secrets);
  return { settings: await ledger.builds.addSettings(id, settings), changes: changes.map(masker(secrets)) };
}
