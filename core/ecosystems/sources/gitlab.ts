import picomatch from 'picomatch/posix.js';
import type { CollectionTag } from 'yaml';
import { isRecord, mapValues } from '../../system/collections.js';
import { DEPLOYS } from '../command-rules.js';
import type { ProjectFiles } from '../ecosystem.js';
import { evaluate } from './expressions.js';
import {
  assign,
  type Job,
  MAY_FAIL,
  OTHER_SYSTEM,
  parseYaml,
  placeholder,
  ROOT,
  readOrReport,
  serviceOf,
  table,
  toList,
  toLocalhost,
  UNKNOWN,
} from './job.js';
import { type AskToolchain, combine, isOtherSystem, MAX_ENTRIES, rankEntries } from './matrix.js';

// Reads GitLab CI. A part of it that is malformed counts as absent.

type Table = Record<string, unknown>;

const SOURCE = '.gitlab-ci.yml';
const MAX_FILES = 100;
const MAX_JOBS = 500;
const MAX_VALUES = 200_000;

const REFERENCE: CollectionTag = {
  tag: '!reference',
  collection: 'seq',
  resolve: (path) => ({ '!reference': path.toJSON() }),
};

/** Tables are merged key by key, and any other value replaces the earlier one. */
function merge(earlier: Table, later: Table): Table {
  const merged = new Map(Object.entries(earlier));
  for (const [key, value] of Object.entries(later)) {
    const before = merged.get(key);
    merged.set(key, isRecord(before) && isRecord(value) ? merge(before, value) : value);
  }
  return Object.fromEntries(merged);
}

export async function readGitLab({ root }: ProjectFiles, ask: AskToolchain): Promise<Job[]> {
  if (!root.names.includes(SOURCE)) return [];
  return readOrReport(SOURCE, async () => {
    const jobs: Job[] = [];
    const config = await load(root, SOURCE, new Set(), jobs);
    const lookUp = resolverOf(config);
    const { image, services, before_script } = config;
    const defaults = table.parse(lookUp.expand({ image, services, before_script, ...table.parse(config.default) }));
    const globals = table.parse(lookUp.expand(config.variables));
    for (const name of Object.keys(config)
      .filter((key) => !key.startsWith('.'))
      .slice(0, MAX_JOBS)) {
      const own = table.parse(lookUp.expand(lookUp.job(name)));
      if (!own.script || name === 'variables') continue;
      const inherit = table.parse(own.inherit);
      const variables = { ...inherited(globals, inherit.variables), ...table.parse(own.variables) };
      jobs.push(...(await readJob(name, { ...inherited(defaults, inherit.default), ...own, variables }, ask)));
    }
    return jobs;
  });
}

const inherited = (values: Table, names: unknown): Table =>
  Object.fromEntries(
    Object.entries(values).filter(([key]) => names !== false && (!Array.isArray(names) || names.includes(key))),
  );

/** A file with its local includes. Each of the others adds a job to `remote`. */
async function load(root: ProjectFiles['root'], path: string, seen: Set<string>, remote: Job[]): Promise<Table> {
  if (seen.has(path) || seen.size >= MAX_FILES) return {};
  seen.add(path);
  const { include, ...own } = table.parse(parseYaml((await root.read(path)) ?? '', [REFERENCE]));
  let config: Table = {};
  for (const each of toList(include).slice(0, MAX_FILES)) {
    const local = typeof each === 'string' && !/^https?:/.test(each) ? each : table.parse(each).local;
    if (typeof local !== 'string') {
      const name = isRecord(each) ? (each.template ?? each.component ?? each.project ?? each.remote) : each;
      remote.push(placeholder(SOURCE, `include: ${name}`, 'is not in this repository'));
      continue;
    }
    const pattern = local.replace(/^\.?\//, '');
    // To GitLab, `**.yml` also matches in the folders below.
    const isIncluded = picomatch(pattern.replace(/\*\*(?!\/)/g, '**/*'), { dot: true });
    const paths = pattern.includes('*') ? (await root.list('')).filter((file) => isIncluded(file)) : [pattern];
    for (const file of paths) config = merge(config, await load(root, file, seen, remote));
  }
  return merge(config, own);
}

/** Resolves `extends` and `!reference`. Both can form circles, and can multiply a small file without end. */
function resolverOf(config: Table) {
  let budget = MAX_VALUES;
  const spend = (depth: number) => {
    if (--budget < 0 || depth > 30) throw new Error('Its references form a circle, or are too many.');
  };
  const job = (name: string, depth = 0): Table => {
    spend(depth);
    const own = table.parse(config[name]);
    return [...toList(own.extends).map((parent) => job(String(parent), depth + 1)), own].reduce(merge);
  };
  const expand = (value: unknown, depth = 0): unknown => {
    spend(depth);
    if (Array.isArray(value)) return value.map((each) => expand(each, depth + 1));
    if (!isRecord(value)) return value;
    if (!value['!reference']) return mapValues(value, (each) => expand(each, depth + 1));
    const [name = '', ...keys] = toList(value['!reference']).map(String);
    const start = isRecord(config[name]) ? job(name) : config[name];
    return expand(
      keys.reduce((found: unknown, key) => table.parse(found)[key], start),
      depth + 1,
    );
  };
  return { job, expand };
}

const PIPELINES: Record<string, string>[] = [
  {
    CI_PIPELINE_SOURCE: 'merge_request_event',
    CI_MERGE_REQUEST_ID: '1',
    CI_MERGE_REQUEST_IID: '1',
    CI_COMMIT_REF_NAME: 'change',
  },
  { CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BRANCH: 'change', CI_COMMIT_REF_NAME: 'change' },
  { CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BRANCH: 'main', CI_COMMIT_REF_NAME: 'main' },
];

/** GitLab's conditions are a part of GitHub's, but for their variables and patterns. A pattern is read as its words. */
function holds(condition: string, variables: Record<string, string>): boolean {
  const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;
  const expression = condition.replace(
    /\$CI_PROJECT_\w+ *([=!])= *(?:"[^"]*"|'[^']*')|\$\{?(\w+)\}?(?: *([=!])~ *(\/(?:\\.|[^/\\])*\/\w*|\$\w+))?|"([^"]*)"|'([^']*)'/g,
    (_, isOwn?: string, name?: string, sign?: string, pattern?: string, double?: string, single?: string) => {
      if (isOwn) return String(isOwn === '=');
      if (!name) return literal(double ?? single ?? '');
      const value = variables[name] ?? '';
      return pattern
        ? String(pattern.split(/\W+/).some((word) => word.length > 1 && value.includes(word)) === (sign === '='))
        : literal(value);
    },
  );
  return Boolean(evaluate(expression, {}));
}

function runsOnChanges(job: Table, variables: Record<string, string>): boolean {
  const isAutomatic = (when: unknown) => !['manual', 'never', 'on_failure'].includes(String(when ?? job.when));
  const only = toList(isRecord(job.only) ? job.only.refs : job.only);
  if (only.length > 0 && only.every((ref) => /^(tags|schedules|web|triggers|api|pipelines)\b/.test(String(ref))))
    return false;
  if (!job.rules) return isAutomatic(job.when);
  const rules = toList(job.rules).map((rule) => table.parse(rule));
  return PIPELINES.some((pipeline) => {
    const known = { ...variables, ...pipeline, CI_DEFAULT_BRANCH: 'main' };
    const rule = rules.find((each) => each.if === undefined || holds(String(each.if), known));
    return rule !== undefined && isAutomatic(rule.when);
  });
}

const textsOf = (variables: unknown): Record<string, string> =>
  mapValues(table.parse(variables), (value) => String((isRecord(value) ? value.value : value) ?? ''));

const withKnownValues = (text: string) =>
  text.replace(/\$\{CI_PROJECT_DIR\}|\$CI_PROJECT_DIR\b/g, ROOT).replace(/\$\[\[[^\]]*\]\]/g, UNKNOWN);

async function readJob(name: string, job: Table, ask: AskToolchain): Promise<Job[]> {
  if (!runsOnChanges(job, textsOf(job.variables))) return [];
  const entries = toList(table.parse(job.parallel).matrix)
    .slice(0, MAX_ENTRIES)
    .flatMap((axes) => combine(table.parse(axes)));
  const choices = await rankEntries(entries.length > 0 ? entries : [{}], ask);
  const declared = toList(job.services)
    .map((each) => (isRecord(each) ? each : { name: each }))
    .filter((each) => !/dind/.test(String(each.name)));
  const services = declared.map((each) => serviceOf(String(each.name)));
  const hosts = [
    ...services.map((each) => each.name),
    ...declared.flatMap(({ alias }) => String(alias ?? '').split(/[, ]+/)),
  ];
  const scripts = toList([job.before_script ?? [], job.script]).filter((line) => typeof line === 'string');
  const obstacle =
    (isOtherSystem(toList(job.tags).join(' ')) && OTHER_SYSTEM) ||
    (job.allow_failure === true && MAY_FAIL) ||
    (Boolean(job.environment || job.release || name === 'pages') && DEPLOYS) ||
    undefined;
  return choices.slice(0, MAX_ENTRIES).map(({ local, distance }, index) => {
    const env = Object.entries({ ...textsOf(job.variables), ...textsOf(local) }).map(([key, value]) =>
      assign(key, toLocalhost(withKnownValues(value), key, hosts), true),
    );
    const steps = scripts.map((script) => ({ script: withKnownValues(script), folder: '.', env }));
    return { source: SOURCE, name, steps, services, obstacle, distance, isRepeat: index > 0, sharesShell: true };
  });
}
