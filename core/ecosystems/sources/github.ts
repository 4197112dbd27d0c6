import { posix } from 'node:path';
import { z } from 'zod';
import { mapValues } from '../../system/collections.js';
import { DEPLOYS } from '../command-rules.js';
import type { ProjectFiles } from '../ecosystem.js';
import { type Contexts, canHold, interpolate, resolve } from './expressions.js';
import { describeAction, fromWorkspace, ONLY_ON_GITHUB } from './github-actions.js';
import {
  assign,
  type Job,
  MAY_FAIL,
  OTHER_SYSTEM,
  optionalText,
  parseYaml,
  placeholder,
  ROOT,
  readOrReport,
  SECRET,
  type Step,
  serviceOf,
  table,
  toList,
  toLocalhost,
  UNKNOWN,
} from './job.js';
import { type AskToolchain, expandMatrix, isOtherSystem, MAX_ENTRIES, rankEntries } from './matrix.js';

// Reads the workflows of GitHub Actions. A part of one that is malformed counts as absent.

const place = { shell: optionalText, 'working-directory': optionalText };
const defaults = z.object({ run: z.object(place).partial() }).catch({ run: {} });
const common = { name: optionalText, if: optionalText, uses: optionalText, with: table, env: table };
const stepShape = z.object({ ...common, ...place, run: optionalText, 'continue-on-error': optionalText });
const steps = z.array(stepShape).catch([]);
const jobShape = z.looseObject({ ...common, defaults, steps, strategy: table, services: table });
const workflowShape = z.object({ on: z.unknown().optional(), env: table, defaults, jobs: table });
const actionShape = z.object({ inputs: table, runs: z.object({ steps }) });

type Workflow = z.output<typeof workflowShape>;

const MAX_WORKFLOWS = 100;
const MAX_DEPTH = 4;
const MAX_STEPS = 3000;

/** What reading one workflow needs. `steps` counts down, since files that call each other can multiply without end. */
interface Reader {
  load(path: string): Promise<unknown>;
  ask: AskToolchain;
  source: string;
  steps: number;
}

/** What the steps of one job share. */
interface Scope {
  /** `conditions` has the matrix entry as CI has it, and `contexts` has the versions at hand. */
  contexts: Contexts;
  conditions: Contexts;
  env: Record<string, string>;
  defaults: z.output<typeof defaults>['run'];
  hosts: string[];
  /** Where the job has checked out the repository. */
  checkout: { path: string };
  depth: number;
}

export async function readGitHub({ root }: ProjectFiles, ask: AskToolchain): Promise<Job[]> {
  if (!root.names.includes('.github')) return [];
  const parsed = new Map<string, unknown>();
  const load = async (path: string) => {
    if (!parsed.has(path)) parsed.set(path, parseYaml((await root.read(path)) ?? ''));
    return parsed.get(path);
  };
  const names = (await root.list('.github/workflows')).filter((name) => /^[^/]+\.ya?ml$/.test(name));
  const jobs: Job[] = [];
  for (const source of names.slice(0, MAX_WORKFLOWS).map((name) => `.github/workflows/${name}`)) {
    const read = async () => {
      const workflow = workflowShape.parse(table.parse(await load(source)));
      return runsOnChanges(workflow.on) ? readWorkflow({ load, ask, source, steps: MAX_STEPS }, workflow, {}, 0) : [];
    };
    jobs.push(...(await readOrReport(source, read)));
  }
  return jobs;
}

/** A workflow for tags, for labels or for changes to the workflows themselves does not judge an ordinary change. */
function runsOnChanges(on: unknown): boolean {
  const events =
    typeof on === 'string' || Array.isArray(on)
      ? toList(on).map((name) => [name, {}])
      : Object.entries(table.parse(on));
  return events.some(([name, filters]) => {
    const { tags, branches, types, paths, 'branches-ignore': ignored } = table.parse(filters);
    if (paths && toList(paths).every((path) => String(path).startsWith('.github/'))) return false;
    if (name === 'push') return !tags || Boolean(branches || ignored);
    return (
      name === 'pull_request' && (!types || toList(types).some((type) => type === 'synchronize' || type === 'opened'))
    );
  });
}

const withEnv = (env: Scope['env'], more: Record<string, unknown>, contexts: Contexts) => ({
  ...env,
  ...mapValues(more, (value) => interpolate(String(value ?? ''), { ...contexts, env })),
});

const inputsOf = (declared: unknown, given: Record<string, unknown>, contexts: Contexts) =>
  mapValues({ ...mapValues(table.parse(declared), (input) => table.parse(input).default ?? ''), ...given }, (value) =>
    resolve(value, contexts),
  );

const GITHUB = { workspace: ROOT, event_name: 'pull_request', base_ref: UNKNOWN };
const RUNNER = { os: 'Linux', arch: 'X64', temp: '/tmp' };

async function readWorkflow(reader: Reader, workflow: Workflow, inputs: Contexts, depth: number): Promise<Job[]> {
  const jobs: Job[] = [];
  const base = { github: GITHUB, runner: RUNNER, inputs, strategy: {}, env: {}, matrix: {} };
  for (const [id, value] of Object.entries(workflow.jobs)) {
    const job = jobShape.parse(table.parse(value));
    if (!canHold(job.if, base)) continue;
    const axes = mapValues(table.parse(resolve(job.strategy.matrix, base)), (axis) => resolve(axis, base));
    const entries = expandMatrix(axes);
    const machine = JSON.stringify(job['runs-on'] ?? '');
    const here = entries.filter((matrix) => !isOtherSystem(interpolate(machine, { ...base, matrix })));
    const choices = await rankEntries(here.length > 0 ? here : entries.slice(0, 1), reader.ask);
    for (const [index, { entry, local, distance }] of choices.slice(0, MAX_ENTRIES).entries()) {
      const [contexts, conditions] = [
        { ...base, matrix: local },
        { ...base, matrix: entry },
      ];
      const env = withEnv(withEnv({}, workflow.env, contexts), job.env, contexts);
      const scope = {
        contexts,
        conditions,
        env,
        defaults: { ...workflow.defaults.run, ...job.defaults.run },
        hosts: Object.keys(job.services),
        checkout: { path: '.' },
        depth,
      };
      const obstacle =
        (here.length === 0 && OTHER_SYSTEM) ||
        (String(resolve(job['continue-on-error'], conditions)) === 'true' && MAY_FAIL) ||
        (/prod|release|pages|pypi|deploy|publish|staging/i.test(JSON.stringify(job.environment ?? '')) && DEPLOYS) ||
        undefined;
      const found = job.uses
        ? await readCalled(reader, job.uses, job.with, scope)
        : [
            {
              source: reader.source,
              name: '',
              steps: await readSteps(reader, job.steps, scope),
              services: readServices(job.services, contexts),
            },
          ];
      jobs.push(
        ...found.map((each: Job) => ({
          ...each,
          name: `${id} ${each.name}`.trim(),
          obstacle: obstacle ?? each.obstacle,
          distance: distance + (each.distance ?? 0),
          isRepeat: index > 0 || each.isRepeat,
        })),
      );
      if (reader.steps < 0) return jobs;
    }
  }
  return jobs;
}

async function readCalled(reader: Reader, uses: string, given: Contexts, { contexts, depth }: Scope): Promise<Job[]> {
  if (--reader.steps < 0 || depth >= MAX_DEPTH) return [];
  if (!uses.startsWith('./'))
    return [placeholder(reader.source, `uses: ${uses.replace(/@.*/, '')}`, 'is a workflow of another repository')];
  const called = workflowShape.parse(table.parse(await reader.load(posix.normalize(uses))));
  const { inputs } = table.parse(table.parse(called.on).workflow_call);
  return readWorkflow(reader, called, inputsOf(inputs, given, contexts), depth + 1);
}

function readServices(services: Record<string, unknown>, contexts: Contexts): Job['services'] {
  return Object.entries(services).flatMap(([label, service]) => {
    const { image = service, ports } = table.parse(service);
    const [name = '', port = ''] = [image, toList(ports)[0]].map((each) => interpolate(String(each ?? ''), contexts));
    // An empty image is how a matrix entry does without the service.
    return name ? serviceOf(name.includes('$') ? label : name, Number(/(\d+)(:\d+)?(\/\w+)?$/.exec(port)?.[1])) : [];
  });
}

/** Tokens for reports and caches, without which a step still runs. */
const NEEDLESS_SECRET = /^(GITHUB|GH|CODECOV|COVERALLS|CC_TEST|SONAR|TURBO|NX|DEVELOCITY|GRADLE_ENTERPRISE)_/;

async function readSteps(reader: Reader, list: z.output<typeof steps>, scope: Scope): Promise<Step[]> {
  const found: Step[] = [];
  for (const step of list) {
    if (--reader.steps < 0) break;
    const env = withEnv(scope.env, step.env, scope.contexts);
    if (!canHold(step.if, { ...scope.conditions, env })) continue;
    const text = (value: unknown) => interpolate(String(value ?? ''), { ...scope.contexts, env });
    const assignments = Object.entries(env).map(([name, value]) =>
      assign(name, toLocalhost(value, name, scope.hosts), value.includes(ROOT)),
    );
    if (step.uses?.startsWith('./')) found.push(...(await readAction(reader, step, { ...scope, env })));
    else if (step.uses)
      found.push(
        ...describeAction(step.uses, mapValues(step.with, text), scope.checkout).map((each) => ({
          ...each,
          env: assignments,
        })),
      );
    if (!step.run) continue;
    const shell = text(step.shell ?? scope.defaults.shell ?? 'bash');
    const secret = Object.keys(env).find((name) => env[name]?.includes(SECRET) && !NEEDLESS_SECRET.test(name));
    const folder = fromWorkspace(text(step['working-directory'] ?? scope.defaults['working-directory']));
    const isShell = /^(\S*\/)?(ba)?sh\b/.test(shell);
    found.push({
      script: isShell ? text(step.run) : (step.name ?? text(step.run)),
      name: step.name,
      folder: posix.relative(`/ci/${scope.checkout.path}`, `/ci/${folder}`) || '.',
      env: assignments,
      isAction: !isShell,
      obstacle:
        (!isShell && `is written for ${shell.split(' ')[0]}, not for bash`) ||
        (text(step['continue-on-error']) === 'true' && MAY_FAIL) ||
        (secret && `needs the secret ${secret}`) ||
        undefined,
    });
  }
  return found;
}

async function readAction(reader: Reader, step: z.output<typeof stepShape>, scope: Scope): Promise<Step[]> {
  const folder = posix.relative(`/${scope.checkout.path}`, `/${step.uses}`);
  const load = (name: string) => reader.load(posix.join(folder, name));
  const action = actionShape.safeParse((await load('action.yml')) ?? (await load('action.yaml'))).data;
  if (!action?.runs.steps.length || scope.depth >= MAX_DEPTH)
    return [{ script: `uses: ${step.uses}`, folder: '.', env: [], isAction: true, obstacle: ONLY_ON_GITHUB }];
  const inputs = mapValues(inputsOf(action.inputs, step.with, { ...scope.contexts, env: scope.env }), String);
  const github = { ...GITHUB, action_path: `${ROOT}/${folder}` };
  return readSteps(reader, action.runs.steps, {
    ...scope,
    contexts: { ...scope.contexts, inputs, github },
    conditions: { ...scope.conditions, inputs },
    defaults: {},
    depth: scope.depth + 1,
  });
}
