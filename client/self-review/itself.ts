import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readPackage } from '../../core/ecosystems/records/node-commands.js';
import { Checkout } from '../../core/git/checkout.js';
import { readIfPresent } from '../../core/system/files.js';
import type { Installation } from '../../worker/installation.js';
import { holdUpgrades } from '../../worker/stack/hold.js';
import { gitEnvironment } from '../settings/user.js';

export const checkoutAt = (installation: Installation, repository: string): Checkout =>
  new Checkout(repository, gitEnvironment(installation));

export const isNightyard = (repository: string): boolean =>
  readPackage(readIfPresent(join(repository, 'package.json'))).name === 'nightyard' &&
  existsSync(join(repository, 'workflows/build.ts'));

/** Before Nightyard changes itself, this backs up every ref and holds upgrades. Returns the backup's path. */
export async function prepareSelfChange(installation: Installation, repository: string, name: string): Promise<string> {
  const bundle = join(installation.home.folder('self-review'), `${name}.bundle`);
  if (!existsSync(bundle)) await checkoutAt(installation, repository).saveBundle(bundle);
  holdUpgrades(installation);
  return bundle;
}
