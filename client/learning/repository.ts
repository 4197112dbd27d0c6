import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { userEnvironment } from '../settings/user.js';
import { locate } from '../start/repository.js';

/** The name under which the ledger knows a repository: the root of its checkout, or its URL. */
export async function resolveRepository({ installation }: ClientContext, repo = '.', { mayBeGone = false } = {}) {
  const { location, vacant } = await locate(repo, userEnvironment(installation).git);
  if (vacant && !mayBeGone) throw new InputError(`${location} is not a repository. Name one with --repo.`);
  return location;
}

/** The base of the classes that read and change one repository's records in the ledger. */
export class RepositoryRecords {
  constructor(
    protected readonly context: ClientContext,
    protected readonly repo?: string,
  ) {}

  protected async open() {
    const repository = await resolveRepository(this.context, this.repo);
    return { repository, ledger: (await this.context.session()).ledger };
  }
}
