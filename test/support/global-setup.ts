import { Nightyard } from 'nightyard';
import { removeTree } from '../../activities/files.js';
import { cleanEnvironment, scratchRoot } from './environment.js';

/** Starts one stack for all tests, with the code that starts a user's. */
export default async function setup({ provide }) {
  const root = scratchRoot();
  const env = cleanEnvironment(root);
  const yard = new Nightyard({ env, onProgress: console.error });
  provide('shared', { root, env, stack: await yard.up() });
  return async () => {
    await yard.down();
    await removeTree(root);
  };
}
