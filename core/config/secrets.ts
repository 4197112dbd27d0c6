import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeAtomically } from '../system/files.js';
import { repositoryKey } from '../system/hash.js';
import type { Home } from './home.js';

/** An MCP server of the user's. Any part of it may hold a key. */
export type McpServer = {
  /** If given, these are the only ones offered. */
  tools?: string[] | undefined;
  /** Who may use it. By default only researchers may. */
  roles?: ('researcher' | 'implementer')[] | undefined;
} & (
  | { command: string; args: string[]; env: Record<string, string> }
  | { url: string; headers: Record<string, string> }
);

/** What must stay out of history, the ledger, logs and command lines. */
export interface Secrets {
  /** By endpoint, so that a key is never sent to another. */
  keys: Record<string, string>;
  /** The values of the variables that `--allow` names. */
  variables: Record<string, string>;
  webhook?: string;
  mcpServers?: Record<string, McpServer>;
  /** What the user's git logs in with, for fetching and pushing. */
  git?: Record<string, string>;
  /** What logs in to a tracker, by the address of its API: a token, or `user:token`. */
  trackers?: Record<string, string> | undefined;
  /** Further values to mask: those in allowed files. */
  masked: string[];
}

export const MASK = '[masked]';

/** The owner of the keys that the user asked us to remember. No build id has this form. */
export const SAVED = '.saved';

/** The owner of the environment in which the stack is started at login. */
export const SERVICE = '.service';

/** The owner of the environment that a repository's scheduled reviews run in. */
export const reviewOwner = (repository: string): string => `.review-${repositoryKey(repository)}`;

/** The owner of the environment that an item of the queue is started in. */
export const queueOwner = (item: string): string => `.queue-${item}`;

/** The owner of the environment that a watch hands on to its items. */
export const watchOwner = (watch: string): string => `.watch-${watch}`;

const fileOf = (home: Home, owner: string) => join(home.folder('secrets'), `${owner}.json`);

export function readSecrets(home: Home, owner: string): Secrets {
  return { keys: {}, variables: {}, masked: [], ...readJson<Partial<Secrets>>(fileOf(home, owner)) };
}

/** Fills a build's secrets up with a worker's own. Of its variables, the build gets those that it has allowed. */
export function withWorkerSecrets(stored: Secrets, own: Secrets | undefined, allowed: string[]): Secrets {
  if (!own) return stored;
  const variables = Object.entries(own.variables).filter(([name]) => allowed.includes(name) && !stored.variables[name]);
  return {
    ...own,
    ...stored,
    keys: { ...own.keys, ...stored.keys },
    trackers: { ...own.trackers, ...stored.trackers },
    variables: { ...stored.variables, ...Object.fromEntries(variables) },
    masked: [...own.masked, ...stored.masked],
  };
}

export function writeSecrets(home: Home, owner: string, secrets: Secrets): void {
  writeAtomically(fileOf(home, owner), JSON.stringify(secrets), 0o600, true);
}

export const hasSecrets = (home: Home, owner: string): boolean => existsSync(fileOf(home, owner));

export function forgetSecrets(home: Home, owner: string): void {
  rmSync(fileOf(home, owner), { force: true });
}

/** An allowed `NODE_ENV` is no secret, and masking its value would garble every file that holds the word. */
export const looksSecret = (name: string, value: string): boolean =>
  /:\/\/[^/\s]*:[^/\s]+@/.test(value) ||
  (/key|token|secret|pass|credential|auth|private|dsn/i.test(name) && !/^https?:\/\/[^?@]*$/.test(value));

/** A password such as `postgres`, or a stand-in key such as `lm-studio`, is also a word that code has good reason to hold. */
export const isDistinctive = (value: string): boolean =>
  value.length >= 8 && !/^[a-z_]{1,15}$|^[a-z]{1,6}-[a-z]{1,6}$/.test(value);

/** The texts to mask, longest first. */
export function secretValues({ keys, variables, webhook, git, trackers, masked }: Secrets): string[] {
  const named = Object.entries({ ...variables, ...git }).filter(
    ([name, value]) => !name.startsWith('GIT_') && looksSecret(name, value),
  );
  const tokens = Object.values(trackers ?? {}).map((login) => login.replace(/^.*:/, ''));
  return [...Object.values(keys), ...tokens, ...named.map(([, value]) => value), webhook ?? '', ...masked]
    .filter(isDistinctive)
    .sort((a, b) => b.length - a.length);
}

/** Returns a function that replaces each known secret in a text. */
export function masker(secrets: Secrets): (text: string) => string {
  const values = secretValues(secrets);
  return (text) => values.reduce((safe, value) => safe.replaceAll(value, MASK), text);
}

export const maskStrings = <T>(value: T, mask: (text: string) => string): T =>
  JSON.parse(JSON.stringify(value, (_, each: unknown) => (typeof each === 'string' ? mask(each) : each)));

/** The values of secret-looking names in `name=value` or `name: value` settings. */
const secretsIn = (text: string): string[] =>
  [...text.matchAll(/([\w-]{1,80})["']?[ \t]*(?:=|:(?=[\s"']))[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))/g)].flatMap(
    ([, name = '', ...values]) => values.filter((value) => value && looksSecret(name, value)),
  );

const MAX_SETTINGS_FILE = 100_000;

/** Secrets are looked for in files that could be settings, and not in code or data. */
export const secretsOfFile = (path: string, content: Buffer): string[] =>
  content.length < MAX_SETTINGS_FILE && !/(^|\/)node_modules\/|\.[cm]?[jt]s$|\.py$/.test(path)
    ? secretsIn(content.toString())
    : [];
