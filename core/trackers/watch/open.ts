import type { Secrets } from '../../config/secrets.js';
import type { WatchSource } from '../../ledger/watches.js';
import { GitHubLabel } from '../github/label.js';
import { JiraLabel } from '../jira/label.js';
import type { LabelSource } from './source.js';

export function openSource(
  source: WatchSource,
  { trackers }: Pick<Secrets, 'trackers'>,
  signal?: AbortSignal,
): LabelSource {
  const login = trackers?.[source.site.api];
  return source.tracker === 'GitHub' ? new GitHubLabel(source, login, signal) : new JiraLabel(source, login, signal);
}
