import { existsSync, mkdtempSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { BUILT_IN_AGENTS } from '../../core/agents/index.js';
import type { AgentRecord } from '../../core/agents/record.js';
import type { OutsideAgent } from '../../core/config/settings.js';
import { BlockedError, messageOf, orNull } from '../../core/system/errors.js';
import { namesIn, readIfPresent, removeTree } from '../../core/system/files.js';
import { findIn, foldersOf } from '../../core/system/find-program.js';
import { type Installation, pick } from '../installation.js';
import { ensureProgram, runner, whileLocked } from './install.js';
import { findProgram } from './programs.js';

const NPM_VARIABLES = /^(npm_config_\w+|NODE_EXTRA_CA_CERTS|NPM_TOKEN)$/i;

const folderOf = ({ cache }: Installation, { adapter }: AgentRecord) =>
  join(cache, 'agents', `${adapter.program}-${adapter.version}`);

/** A script that npm installed needs the packages around it. */
const withPackages = (file: string): string => /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;

/** The adapter's script at the pinned version: the user's own copy, or else the one in the cache folder. */
function findAdapter(installation: Installation, record: AgentRecord, path: string): string | undefined {
  const { name, version, program, script } = record.adapter;
  const onPath = foldersOf(path).flatMap((folder) => findIn([folder], program) ?? []);
  const ours = join(folderOf(installation, record), 'node_modules', name, script);
  return [...onPath.map((each) => realpathSync(each)), ours].find((file) => {
    const manifest = file.endsWith(`/${script}`) && readIfPresent(`${file.slice(0, -script.length)}package.json`);
    return orNull(() => JSON.parse(manifest || '{}').version) === version;
  });
}

/** The folder gets its name only when it is complete, so an interrupted install is never used. */
async function installAdapter(
  installation: Installation,
  record: AgentRecord,
  path: string,
  onProgress: (line: string) => void,
): Promise<void> {
  const { title, adapter, pinned } = record;
  const folder = folderOf(installation, record);
  const wanted = `${adapter.name}@${adapter.version}`;
  const failure = (cause: string) =>
    new BlockedError(
      `${title} is missing, and could not be installed: ${cause}\nInstall it yourself with: npm install --global ${wanted}`,
    );
  const npm = findIn(foldersOf(path), 'npm');
  if (!npm) throw failure('npm is not on the PATH.');
  await whileLocked(folder, async () => {
    if (findAdapter(installation, record, path)) return;
    onProgress(`Installing ${title} (${wanted}) with npm, in ${folder} …`);
    const leftOver = namesIn(dirname(folder)).filter((name) => name.startsWith(`${basename(folder)}.draft-`));
    for (const name of [basename(folder), ...leftOver]) await removeTree(join(dirname(folder), name));
    const draft = mkdtempSync(`${folder}.draft-`);
    const dependencies = { [adapter.name]: adapter.version, ...pinned };
    writeFileSync(join(draft, 'package.json'), JSON.stringify({ private: true, dependencies }));
    // The agent's own program comes as an optional package. npm may run on an older Node than the agent will.
    const flags = ['--ignore-scripts', '--include=optional', '--no-engine-strict', '--no-audit', '--no-fund'];
    const env = { ...pick(installation.env, NPM_VARIABLES), PATH: path };
    try {
      await runner(installation, draft)(npm, ['install', '--prefix', draft, ...flags, '--loglevel=error'], { env });
      renameSync(draft, folder);
    } catch (error) {
      await removeTree(draft);
      throw failure(messageOf(error));
    }
  });
}

const builtInOf = ({ name, command }: OutsideAgent) => (command.length === 0 ? BUILT_IN_AGENTS.get(name) : undefined);

/**
 * An agent with its command as this machine has it, and the paths that the sandbox must show for that.
 * It is undefined if the agent is built in and something has yet to be installed.
 */
export function findAgent(installation: Installation, agent: OutsideAgent, path: string): OutsideAgent | undefined {
  const record = builtInOf(agent);
  if (record) {
    const [node, script] = [findProgram(installation, 'node', path), findAdapter(installation, record, path)];
    if (!node || !script) return undefined;
    // This Node is not put on the PATH, where the project's commands must still find the user's.
    const readable = [node, join(node, '../../lib'), withPackages(script), ...agent.readable];
    return { ...agent, command: [node, script], readable: readable.filter((each) => existsSync(each)) };
  }
  const [program = '', ...args] = agent.command;
  const found = isAbsolute(program) ? findIn([dirname(program)], basename(program)) : findIn(foldersOf(path), program);
  if (!found)
    throw new BlockedError(
      `The agent ${agent.name} runs ${program}, which is ${isAbsolute(program) ? 'missing or not executable' : 'not on the PATH'}. Install it, or correct agents.${agent.name}.command in config.json.`,
    );
  // An argument may name the script that the program runs.
  const files = [found, ...args.filter((each) => isAbsolute(each) && orNull(() => statSync(each).isFile()))];
  const readable = new Set([...files.flatMap((file) => [file, withPackages(realpathSync(file))]), ...agent.readable]);
  return { ...agent, command: [found, ...args], readable: [...readable] };
}

/** Finds an agent, or else installs it in the cache folder, with the Node that it needs. */
export async function ensureAgent(
  installation: Installation,
  agent: OutsideAgent,
  path: string,
  onProgress: (line: string) => void,
): Promise<OutsideAgent> {
  const record = builtInOf(agent);
  if (record && !findProgram(installation, 'node', path)) await ensureProgram(installation, 'node', onProgress);
  if (record && !findAdapter(installation, record, path)) await installAdapter(installation, record, path, onProgress);
  const found = findAgent(installation, agent, path);
  if (found) return found;
  throw new BlockedError(
    `The agent ${agent.name} is incomplete. Remove ${join(installation.cache, 'agents')}, and retry.`,
  );
}
