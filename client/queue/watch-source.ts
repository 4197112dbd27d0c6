import type { WatchSource } from '../../core/ledger/watches.js';
import type { Installation } from '../../worker/installation.js';
import { InputError } from '../errors.js';
import { homeLayer } from '../settings/layers.js';
import { gitEnvironment } from '../settings/user.js';
import { locate } from '../start/repository.js';
import { findOrigin } from '../trackers/names.js';
import { githubSettings, jiraSettings } from '../trackers/settings.js';

/** Finds which issues `queue watch` means: those of the Jira project if one is set, and otherwise those on GitHub. */
export async function findSource(
  installation: Installation,
  { label: given, tracker, repo = '.' }: { label?: string; tracker?: string | undefined; repo?: string | undefined },
): Promise<WatchSource> {
  const { env, home } = installation;
  const label = given?.trim();
  if (!label) throw new InputError('Name the label whose issues are to be built, as in: --label nightyard');
  if (![undefined, 'github', 'jira'].includes(tracker)) throw new InputError('--tracker must be github or jira.');
  const layer = await homeLayer(home.config);
  const jira = jiraSettings(env, layer);

  if (tracker === 'jira' || (tracker === undefined && jira?.project)) {
    if (!jira?.project || !jira.login)
      throw new InputError('To watch Jira, set JIRA_BASE_URL, JIRA_EMAIL, JIRA_API_TOKEN and JIRA_PROJECT.');
    if (/[\s"\\]/.test(label)) throw new InputError('--label: a label in Jira has no spaces, quotes or backslashes.');
    const { project, site } = jira;
    const team = layer.jira?.team ?? [];
    if (team.length === 0)
      throw new InputError(
        `Say whose label starts a build. Put their Jira account ids or email addresses in ${home.config}, as in: { "jira": { "team": ["you@example.com"] } }. To watch GitHub instead, add --tracker github.`,
      );
    return { tracker: 'Jira', label, name: project, site: { ...site, project }, team };
  }

  if (label.includes(',')) throw new InputError('--label takes one label, and GitHub would read its comma as two.');
  const { site, token } = githubSettings(env, layer);
  if (!token)
    throw new InputError('queue watch needs a token. Set GITHUB_TOKEN, as in: export GITHUB_TOKEN=$(gh auth token)');
  const gitEnv = gitEnvironment(installation);
  const origin = await findOrigin(await locate(repo, gitEnv), gitEnv, site, env.GITHUB_REPOSITORY, 'queue watch');
  return { tracker: 'GitHub', label, name: origin.repo, site };
}
