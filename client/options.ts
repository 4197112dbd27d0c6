import type { BrowserCheckSettings } from '../core/config/settings.js';
import type { Plan } from '../workflows/schemas/plan.js';
import type { Tier } from '../workflows/schemas/vocabulary.js';

/** The settings that an answer to a card can also change, to fix a build. */
export interface FixOptions {
  /** One model for all tiers. */
  model?: string;
  /** `"IN,OUT"` in dollars per million tokens, or `0`. */
  price?: string | number;
  checks?: string[];
  setup?: string;
  /** Files, variables, hosts and `localhost:PORT` that commands may use. */
  allow?: string[];
}

/** The options of `nightyard run`, and any other setting. */
export interface StartOptions extends FixOptions, BrowserCheckSettings {
  goal?: string;
  /** Ready tasks, or the path of a JSON or YAML file of them. */
  plan?: Plan | string;
  /** The id of an open item to build. */
  task?: string;
  /** The URL of a GitHub issue, or the key or URL of a Jira ticket. A goal adds to what it says. */
  issue?: string;
  /** A path or a URL; by default the current folder. */
  repo?: string;
  base?: string;
  /** The id of a build to continue from. */
  from?: string;
  id?: string;
  profile?: 'supervised' | 'bounded' | 'autonomous';
  pipeline?: 'auto' | 'quick' | 'full';
  /** The implementer: `claude`, `codex`, a name from `agents` in config.json, or `nightyard` for our own. */
  agent?: string;
  /** Text files, or folders of them, for the agents to read. */
  context?: string[];
  /** Lets a large build change the plan documents that the repository has. */
  overwritePlans?: boolean;
  /** `cleanup` and `audit` are on by default in a large build. */
  cleanup?: boolean;
  audit?: boolean;
  /** The most rounds that one quality target gets. */
  qualityRounds?: number;
  /** The cap, in dollars. */
  budget?: number | string;
  /** How long a card waits, such as `"2h"`. */
  timeout?: string | 0;
  parallel?: number | string;
  unattended?: boolean;
  deliver?: 'branch' | 'merge' | 'pr';
  /** With `deliver: 'pr'`: answers the pull request's failing checks, reviews and conflicts, under the same cap. */
  follow?: boolean;
  /** How long nothing new must have happened on the pull request before a round starts, such as `"30s"`. */
  followWait?: string | 0;
  sandbox?: 'auto' | 'none';
  /** Accepts that workspaces hold only the pointers of files in Git LFS. */
  lfs?: 'pointers';
  /** Keeps `allow` for this repository's later builds. */
  saveAllow?: boolean;
  endpoint?: string;
  models?: Partial<
    Record<
      Tier,
      | string
      | { model?: string; endpoint?: string; keyVariable?: string; price?: string | number; contextWindow?: number }
    >
  >;
  webhook?: string;
  /** Whether to run browser checks. They are on by default. */
  spotChecks?: boolean;
  /** Whether the models accept images. */
  images?: boolean;
}

export interface AnswerOptions extends FixOptions {
  note?: string;
  /** The new cap, for `raise`. */
  budget?: number | string;
}
