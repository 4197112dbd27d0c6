import type { Settings } from '../config/settings.js';
import type { BuildContext, Services } from '../context/build-context.js';
import type { CommandWatcher, StartedCommand } from '../context/record-command.js';

/** What a workspace needs to know. A build has all of it, and `nightyard init` puts it together without one. */
export interface WorkspaceContext
  extends Pick<BuildContext, 'id' | 'repository' | 'secrets' | 'mask' | 'clone' | 'signal' | 'placement'> {
  readonly services: Pick<Services, 'home' | 'egressProxies' | 'sandbox' | 'launcher'>;
  readonly settings: Omit<Settings, 'tiers'>;
  /** Is called as each setup command or check starts. */
  watchCommand?(started: StartedCommand): CommandWatcher;
}
