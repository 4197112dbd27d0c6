import { warningsOf } from '../../core/design/disagreements.js';
import { DesignStore } from '../../core/design/store.js';
import { BlockedError } from '../../core/system/errors.js';
import { InputError } from '../errors.js';
import type { Nightyard } from '../nightyard.js';
import type { StartOptions } from '../options.js';
import { flagLayer } from '../settings/layers.js';
import { projectFolder } from './folder.js';
import { registerProject } from './projects.js';
import { type Exported, exportDesign, type Imported, importDesign } from './transfer.js';

/** For the agent that reconciles the documents. `budget` caps each batch, and is $1 unless given. */
export type DesignOptions = Pick<StartOptions, 'budget' | 'model' | 'price' | 'sandbox'> & {
  onProgress?(line: string): void;
};

export interface Opened {
  /** The page's link, which carries the dashboard's token. */
  url: string;
  repo: string;
  /** Why no agent can reconcile the documents, and how to fix that. Everything else works without an agent. */
  problem: string | null;
  /** Says which edits are pending, and where the documents and the store disagree. */
  warnings: string[];
}

/** The store finds what blocks a write before it writes anything, so such a problem counts as bad input. */
export function rethrowAsInputError(error: unknown): never {
  throw error instanceof BlockedError ? new InputError(error.message) : error;
}

/** A project's design context. */
export class DesignContext {
  private readonly store: DesignStore;

  /** `repo` is the project's folder, or one inside it. */
  constructor(repo?: string) {
    this.store = new DesignStore(projectFolder(repo));
  }

  /** Starts the stack, and returns the link to the interview or, once that is done, to the document. */
  async open(yard: Nightyard, { onProgress = () => {}, ...options }: DesignOptions = {}): Promise<Opened> {
    const flags = flagLayer(options);
    if (!yard.installation.hasWorker)
      throw new InputError('The page is served with the local worker, which is off. Unset NIGHTYARD_LOCAL_WORKER.');
    const { dashboard } = await yard.up();
    if (!dashboard) throw new Error('The dashboard, which serves the page, is not running. See `nightyard doctor`.');
    const context = { installation: yard.installation, session: yard.session, onProgress };
    const { key, folder, agent } = await registerProject(context, this.store.project, flags);
    const url = new URL(dashboard);
    url.pathname = '/design';
    url.searchParams.set('project', key);
    return {
      url: url.href,
      repo: folder,
      problem: 'problem' in agent ? agent.problem : null,
      warnings: warningsOf(this.store),
    };
  }

  /** Writes readable Markdown and a lossless bundle, and returns their paths. It needs no stack. */
  export(): Promise<Exported> {
    return exportDesign(this.store).catch(rethrowAsInputError);
  }

  /** Rebuilds the store from a bundle. A bad one throws `InputError`, and changes nothing. It needs no stack. */
  import(file: string): Promise<Imported> {
    return importDesign(this.store, file).catch(rethrowAsInputError);
  }
}
