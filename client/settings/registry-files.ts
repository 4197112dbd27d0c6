import { createRequire } from 'node:module';
import { join } from 'node:path';
import ini from 'ini';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import type { SettingsFile } from '../../core/ecosystems/ecosystem.js';
import { listAll, mergeAll } from '../../core/ecosystems/index.js';
import { isRecord } from '../../core/system/collections.js';
import { readIfPresent } from '../../core/system/files.js';
import type { Installation } from '../../worker/installation.js';
import { partOfXml } from './xml.js';

// The user's settings files for package managers and git, copied for the sandbox without their credentials.

const URL_WITH_LOGIN = /(https?:\/\/)[^/\s]+@/gi;
export const withoutLogins = (text: string) => text.replace(URL_WITH_LOGIN, '$1');

/** Keeps only the settings that are known to hold no credential. */
function onlyKeys(settings: object, wanted: RegExp): Record<string, unknown> {
  const entries = Object.entries(settings).flatMap(([key, value]) => {
    if (Array.isArray(value) && value.some(isRecord))
      return wanted.test(key) ? [[key, value.filter(isRecord).map((table) => onlyKeys(table, wanted))]] : [];
    if (!isRecord(value)) return wanted.test(key) ? [[key, value]] : [];
    const inner = onlyKeys(value, wanted);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(entries);
}

const GIT_SETTINGS: SettingsFile = {
  path: '.gitconfig',
  sources: ({ env, home, config }) => [env.GIT_CONFIG_GLOBAL, join(home, '.gitconfig'), join(config, 'git/config')],
  format: 'ini',
  keys: /^defaultBranch$/i,
};

const SETTINGS_FILES = [GIT_SETTINGS, ...listAll(({ registries }) => registries?.settingsFiles)];
const PATH_KEYS = SETTINGS_FILES.flatMap(({ certificateKey, folderKey }) => [
  certificateKey ?? [],
  folderKey ?? [],
]).flat();
/** Matches a setting that names a certificate or a folder, which the sandbox must then show. */
export const PATH_SETTING = new RegExp(`^ *<?(?:${PATH_KEYS.join('|')})[ =:[>]+"?((?:file://)?/[^"<\\n]+)`, 'gm');

function partOfToml(text: string, choose: (settings: Record<string, unknown>) => Record<string, unknown>): string {
  try {
    return stringifyToml(choose(parseToml(text)));
  } catch {
    // The program that owns the file will report that it is broken.
    return '';
  }
}

function filterYaml(text: string, keys: RegExp): string {
  // The parser is loaded late, since every command of the CLI comes here and few users have such a file.
  const yaml: typeof import('yaml') = createRequire(import.meta.url)('yaml');
  try {
    const kept = onlyKeys(yaml.parse(text, { logLevel: 'error' }), keys);
    return Object.keys(kept).length > 0 ? yaml.stringify(kept) : '';
  } catch {
    return '';
  }
}

const filterLines = (key: RegExp) => (text: string, keys: RegExp) =>
  text
    .split('\n')
    .filter((line) => keys.test(key.exec(line)?.[1] ?? ''))
    .join('\n');

/** For each format, a file's text with only the wanted keys. */
const FILTERS: Record<SettingsFile['format'], (text: string, keys: RegExp) => string> = {
  // In pip's files a list goes on over indented lines that are each a URL or a path.
  ini: (text, keys) => ini.stringify(onlyKeys(ini.parse(text.replace(/\r?\n[ \t]+(?=\w+:\/\/|\/\w)/g, ' ')), keys)),
  toml: (text, keys) => partOfToml(text, (settings) => onlyKeys(settings, keys)),
  yaml: (text, keys) => text && filterYaml(text, keys),
  xml: partOfXml,
  env: filterLines(/^([\w.]+) *=/),
  words: filterLines(/^"?([^\s"]+)"? /),
};

/** Returns the text of each copy, by its path in the sandbox's home folder. */
export function readRegistryFiles({ userHome, env }: Installation): Record<string, string> {
  const first = (...paths: (string | undefined)[]) =>
    paths.map((path) => path && readIfPresent(path)).find(Boolean) ?? '';
  const config = env.XDG_CONFIG_HOME || join(userHome, '.config');
  const folders = { env, home: userHome, config };
  const copies = SETTINGS_FILES.map(
    ({ path, sources, format, keys }) => [path, FILTERS[format](first(...sources(folders)), keys)] as const,
  );
  const files = {
    ...Object.fromEntries(copies),
    ...mergeAll(({ registries }) => registries?.rewrittenFiles?.(folders)),
    // Without these, the shims of asdf and mise do not know which version to run.
    '.tool-versions': first(join(userHome, '.tool-versions')),
    '.config/mise/config.toml': partOfToml(first(join(config, 'mise/config.toml')), ({ tools }) =>
      tools ? { tools } : {},
    ),
  };
  return Object.fromEntries(
    Object.entries(files).flatMap(([path, text]) => (text.trim() ? [[path, withoutLogins(text)]] : [])),
  );
}
