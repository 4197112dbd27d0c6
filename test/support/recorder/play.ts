import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { historiesOf, World } from '../world.js';
import { SCENARIOS } from './scenarios.js';

/** A build stores facts about the shell that starts it, so this environment holds nothing of the real shell's. */
export function bareEnvironment({ env, folder }) {
  // Without a file of its own, Nightyard would read the machine's /etc/pip.conf, which may name a private registry.
  const PIP_CONFIG_FILE = join(folder, 'pip.conf');
  writeFileSync(PIP_CONFIG_FILE, '[global]\n');
  const own = Object.entries(env).filter(([name]) => /^(NIGHTYARD_|HOME$|GIT_CONFIG_NOSYSTEM$)/.test(name));
  return { ...Object.fromEntries(own), PATH: '/usr/bin:/bin', PIP_CONFIG_FILE };
}

/** The histories of these workflows and their children, in Temporal's JSON format. */
export async function fetchHistories(world, ids) {
  const temporal = await world.temporal();
  const found = await Promise.all(ids.map((id) => historiesOf(temporal, id)));
  // A round is found twice: as a build, and as a child of the workflow that started it.
  return [...new Set(found.flat().map(({ history }) => historyToJSON(history)))].map((text) => JSON.parse(text));
}

/**
 * Runs every scenario on the shared stack, which must hold no other builds. For each ledger it returns a world that
 * is connected to it, the histories of its workflows, and the ids of its steps.
 */
export async function playScenarios(parent, shared) {
  const played = [];
  for (const [name, scenarios] of Object.entries(SCENARIOS)) {
    const worlds = scenarios.map(() =>
      Object.assign(new World(shared), { folder: parent.folder, env: bareEnvironment(parent) }),
    );
    parent.cleanups.push(...worlds.map((world) => () => world.close()));
    const others = await Promise.all(scenarios.map((scenario, index) => scenario(worlds[index])));
    const [world] = worlds;
    const builds = (await world.sql('select id from builds order by id')).map(({ id }) => id);
    const steps = (await world.sql('select id from steps')).map(({ id }) => id);
    const histories = await fetchHistories(world, [...builds, ...others.flatMap((ids) => ids ?? [])]);
    played.push({ name, world, histories, steps });
  }
  return played;
}
