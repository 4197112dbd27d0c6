import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../../system/files.js';
import type { ReadFile } from '../ecosystem.js';

// These version managers switch Node by changing a shell's PATH, so they have no shim that would do it in a workspace.
const MANAGERS = [
  { variable: 'NVM_DIR', versions: 'versions/node', bin: 'bin' },
  { variable: 'FNM_DIR', versions: 'node-versions', bin: 'installation/bin' },
  { variable: 'MISE_DATA_DIR', versions: 'installs/node', bin: 'bin' },
];

const withoutV = (version: string) => version.replace(/^v/, '');

/** The newest first. */
function installedVersions(variables: Record<string, string>): { version: string; bin: string }[] {
  return MANAGERS.flatMap(({ variable, versions, bin }) => {
    const folder = variables[variable] && join(variables[variable], versions);
    if (!folder || !existsSync(folder)) return [];
    return readdirSync(folder).map((name) => ({ version: withoutV(name), bin: join(folder, name, bin) }));
  })
    .filter(({ version, bin }) => /^\d+\.\d+\.\d+$/.test(version) && existsSync(bin))
    .sort((a, b) => b.version.localeCompare(a.version, 'en', { numeric: true }));
}

/** In nvm's folder, `lts/*` names a release line such as `lts/iron`, and that names a version. */
function followAlias(name: string, nvm: string | undefined, hops = 2): string {
  const target = nvm && hops > 0 && /^lts\/(\*|[a-z]+)$/.test(name) && readIfPresent(join(nvm, 'alias', name));
  return target ? followAlias(target.trim(), nvm, hops - 1) : name;
}

export async function pinnedNode(variables: Record<string, string>, read: ReadFile): Promise<string | null> {
  const installed = installedVersions(variables);
  if (installed.length === 0) return null;
  const text = (await read('.nvmrc')) ?? (await read('.node-version')) ?? '';
  const name = /^\s*([^\s#]+)/m.exec(text)?.[1] ?? '';
  const wanted = withoutV(followAlias(name.toLowerCase(), variables.NVM_DIR));
  return installed.find(({ version }) => `${version}.`.startsWith(`${wanted}.`))?.bin ?? null;
}
