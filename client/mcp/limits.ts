import type { Installation } from '../../worker/installation.js';
import { dollars } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { type Layer, mergeLayers, userLayers } from '../settings/layers.js';
import { profileOf } from '../settings/resolve.js';

/** What the user has set. Neither a repository nor an assistant has a say in it. */
export const userSettings = async (installation: Installation): Promise<Layer> =>
  mergeLayers(await userLayers(installation));

/** The cap that an assistant asks for, or else the user's own, which is the most that it may ask for. */
export function permittedCap(settings: Layer, wanted?: number): number {
  const { budget } = profileOf(settings);
  const fix =
    'The user can set NIGHTYARD_BUDGET for this server, or "budget" in the config.json of the Nightyard home.';
  if (budget === undefined) throw new InputError(`The autonomous profile has no cap of its own. ${fix}`);
  if (wanted !== undefined && wanted > budget)
    throw new InputError(`A cap of $${wanted} is over the user's limit of ${dollars(budget)}. ${fix}`);
  return wanted ?? budget;
}

/** A merge would write files in any folder that an assistant names, the one that holds the user's settings included. */
export const permittedDelivery = ({ deliver }: Layer): 'branch' | 'pr' => (deliver === 'pr' ? 'pr' : 'branch');
