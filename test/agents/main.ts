import { spawnSync } from 'node:child_process';
import { resolveAgent } from '../../client/settings/agents.js';
import { BUILT_IN_AGENTS } from '../../core/agents/index.js';
import { Installation } from '../../worker/installation.js';
import { ensureAgent } from '../../worker/stack/agents.js';
import { ensureProgram } from '../../worker/stack/install.js';

// `npm run test:agents` installs what is missing, and then runs the checks in a namespace whose only network is loopback.

if (process.platform !== 'linux') throw new Error('This check needs Linux, where bubblewrap takes the network away.');

const installation = new Installation(process.env);
for (const program of ['postgres', 'temporal', 'socat'] as const)
  await ensureProgram(installation, program, console.error);
const bwrap = await ensureProgram(installation, 'bwrap', console.error);
for (const agent of [...BUILT_IN_AGENTS.keys()].flatMap((name) => resolveAgent(name) ?? []))
  await ensureAgent(installation, agent, process.env.PATH ?? '', console.error);

const vitest = ['vitest', 'run', '--reporter=verbose', '--test-timeout', '1200000', ...process.argv.slice(2)];
const { status } = spawnSync(bwrap, ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', ...vitest], {
  env: { ...process.env, SUITE: 'test/agents/real.check.ts' },
  stdio: 'inherit',
});
process.exitCode = status ?? 1;
