import type { Installation } from '../../worker/installation.js';
import { dollars } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { type Layer, mergeLayers, userLayers } from '../settings/layers.js';
import { profileOf } from '../settings/resolve.js';

/** Reads the user's own settings, which neither a repository nor an assistant can change. */
export const userSettings = async (installation: Installation): Promise<Layer> =>
  mergeLayers(await userLayers(installation));

/** Returns the cap that an assistant asks for. The user's own cap is both the default and the maximum. */
export function permittedCap(settings: Layer, wanted?: number): number {
  const { budget } = profileOf(settings);
  const fix =
    'The user can set NIGHTYARD_BUDGET for this server, or "budget" in the config.json of the Nightyard home.';
  if (budget === undefined) throw new InputError(`The autonomous profile has no cap of its own. ${fix}`);
  if (wanted !== undefined && wanted > budget)
    throw new InputError(`A cap of $${wanted} is over the user's limit of ${dollars(budget)}. ${fix}`);
  return wanted ?? budget;
}

/** An assistant may not merge, since that would write to any folder it names, even the user's settings. */
export const permittedDelivery = ({ deliver }: Layer): 'branch' | 'pr' => (deliver === 'pr' ? 'pr' : 'branch');
