import { parseAllDocuments, type Tags } from 'yaml';
import { z } from 'zod';
import type { ProjectCommands } from '../../../workflows/schemas/commands.js';
import { quoteIfNeeded } from '../../system/command.js';
import { messageOf } from '../../system/errors.js';

// Each source is read into jobs, so that one set of rules chooses the commands of all of them.

export interface Step {
  /** Shell text. For a step that has none, this is what the step is called where it is left out. */
  script: string;
  name?: string;
  /** In a document, the heading and the sentences that introduce it. */
  about?: string;
  /** From the repository's root, which is `.`. */
  folder: string;
  /** Assignments as the shell reads them, such as `A='b c'`. */
  env: string[];
  /** Why it cannot be taken, whatever it runs. */
  obstacle?: string;
  /** It is an action or the like, and no shell text. */
  isAction?: boolean;
  /** The steps after it no longer work on the project as it is in the repository. */
  changesProject?: boolean;
}

export interface Job {
  source: string;
  name: string;
  steps: Step[];
  services: ProjectCommands['services'];
  /** Why none of its steps can be taken. */
  obstacle?: string;
  /** How poorly its matrix entry suits this machine, from 0. */
  distance?: number;
  /** It is a further matrix entry of an earlier job. */
  isRepeat?: boolean;
  /** It may run tests that cannot be seen from here. */
  hidesTests?: boolean;
  /** Its steps share one shell, so `cd` and `export` last to its end. */
  sharesShell?: boolean;
  /** Its steps are examples in a document, in no order. */
  isProse?: boolean;
}

/** These stand in a step's text for the repository's root, a secret, and any other value that only CI knows. */
export const ROOT = '$GITHUB_WORKSPACE';
export const SECRET = '$CI_SECRET';
export const UNKNOWN = '$CI_VALUE';

export const OTHER_SYSTEM = 'runs on another kind of machine';
export const MAY_FAIL = 'is allowed to fail in CI';

/** With `expands`, a `$` in the value keeps its meaning for the shell. */
export const assign = (name: string, value: string, expands = false): string =>
  `${name}=${expands && value.includes('$') ? `"${value.replace(/["`\\]/g, '\\$&')}"` : quoteIfNeeded(value)}`;

/** In a container, CI reaches a service by its name. Here it is on this machine. */
export const toLocalhost = (value: string, name: string, hosts: string[]): string =>
  /HOST|SERVER|ADDR/i.test(name) && hosts.includes(value)
    ? 'localhost'
    : value.replace(/(?<=@|\/\/|host=|^(?=[\w-]+:\d+$))[\w-]+(?=[:/ ](?![^/]*@)|$)/g, (host) =>
        hosts.includes(host) ? 'localhost' : host,
      );

const USUAL_PORTS = {
  postg: 5432,
  timescale: 5432,
  pgvector: 5432,
  mysql: 3306,
  mariadb: 3306,
  redis: 6379,
  valkey: 6379,
  mongo: 27017,
  rabbitmq: 5672,
  memcached: 11211,
  elasticsearch: 9200,
  mssql: 1433,
};

/** A service is named after its image, since its label is often just `db`. */
export function serviceOf(image: string, port?: number): Job['services'][number] {
  const name = image.replace(/@.*|:[^/]*$/g, '').replace(/.*\//, '');
  return { name, port: port || (Object.entries(USUAL_PORTS).find(([key]) => image.includes(key))?.[1] ?? null) };
}

const MAX_YAML_LENGTH = 500_000;

/** The last document of a YAML file, since GitLab allows a header before it. Throws if the file is malformed or huge. */
export function parseYaml(text: string, customTags: Tags = []): unknown {
  if (text.length > MAX_YAML_LENGTH) throw new Error('The file is too large.');
  const document = parseAllDocuments(text, { merge: true, uniqueKeys: false, logLevel: 'silent', customTags }).at(-1);
  if (document?.errors[0]) throw document.errors[0];
  return document?.toJS({ maxAliasCount: 2000 });
}

/** A file that cannot be read is reported among what was left out, and the other files still count. */
export function unreadable(source: string, error: unknown): Job {
  const [cause = ''] = messageOf(error).split('\n');
  return placeholder(source, source, `could not be read: ${cause.replace(/[:.]$/, '')}`);
}

export const readOrReport = (source: string, read: () => Promise<Job[]>): Promise<Job[]> =>
  read().catch((error) => [unreadable(source, error)]);

/** A job whose steps cannot be seen. */
export const placeholder = (source: string, script: string, obstacle: string): Job => ({
  source,
  name: '',
  steps: [{ script, folder: '.', env: [], obstacle, isAction: true }],
  services: [],
  hidesTests: true,
});

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const optionalText = scalar.optional().catch(undefined);
export const table = z.record(z.string(), z.unknown()).catch({});
export const toList = (value: unknown): unknown[] => [value ?? []].flat(10);
