import type { LabelledIssue } from '../../core/ledger/watches.js';
import type { BuildPurpose } from '../../workflows/schemas/learning.js';
import type { StartOptions } from '../options.js';

/** A user's identity and settings, as variables and as the content of a config.json. */
export interface UserSettings {
  variables: Record<string, string>;
  config: Record<string, unknown>;
}

/** What is stored with an item so that its build can be started. Files have been read, so the user may since delete them. */
export interface QueuedRequest {
  options: StartOptions;
  attachments: [name: string, text: string][];
  purpose?: BuildPurpose | undefined;
  /** The folder from which relative paths in the options are meant. */
  cwd: string;
  /** Set if the user's machine runs no worker. */
  user?: UserSettings;
  /** Set if a watch added the item. */
  labelled?: LabelledIssue;
}

/** The options that may hold a key. They are kept with the item's environment, as JSON in this variable. */
export const SECRET_OPTIONS = 'QUEUED_SECRET_OPTIONS';
