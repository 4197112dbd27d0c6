import { posix } from 'node:path';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { COMMON_RULES, INSTALLS_TOOL, KEEPS_RUNNING } from '../command-rules.js';
import type { ProjectFiles, ReadFile } from '../ecosystem.js';
import { listAll, matchAny } from '../index.js';
import { classify, type Purpose } from './classify.js';
import { type Job, MAY_FAIL, ROOT, SECRET } from './job.js';
import { nameOf, type Place, type ShellCommand, splitScript } from './shell.js';

// Turns a job into its commands, each with its purpose or with the reason why it cannot be taken.

export interface Entry extends ShellCommand, Purpose {
  job: Job;
  /** Its position among the commands of its source. */
  index: number;
  /** The folder of the manifest that it works on. */
  project: string;
  /** Its step's name, or the words around it in a document. */
  about: string;
}

/** The repository, with paths from its root. */
export interface RepositoryFiles {
  /** The project's folder, which is `.` if it is the root. */
  home: string;
  /** The words by which a command in a folder above can name the project. */
  names: string[];
  has(path: string): boolean;
  read: ReadFile;
}

export const liesIn = (path: string, folder: string): boolean =>
  folder === '.' ? !/^\.\.(\/|$)/.test(path) : `${path}/`.startsWith(`${folder}/`);

const MANIFESTS = listAll(({ files }) => [...(files?.manifests ?? []), ...Object.values(files?.locks ?? {})]);

export async function openRepository({ root, names, read }: ProjectFiles): Promise<RepositoryFiles> {
  const paths = new Set(await root.list(''));
  const texts = new Map<string, Promise<string | null>>();
  const home = root.prefix.slice(0, -1) || '.';
  const manifests = home === '.' ? [] : await Promise.all(MANIFESTS.filter((name) => names.includes(name)).map(read));
  return {
    home,
    names: [home, ...manifests.flatMap((text) => /^[\s{]*"?name"?\s*[:=]\s*"([^"]+)"/m.exec(text ?? '')?.[1] ?? [])],
    has: (path) => paths.has(path),
    async read(path) {
      if (paths.has(path) && !texts.has(path)) texts.set(path, root.read(path));
      return texts.get(path) ?? null;
    },
  };
}

const MAX_COMMANDS = 200;

/** Folders whose commands do not check the product. */
const ASIDE =
  /(^|\/)(docs?|documentation|(web)?site|www|examples?|samples?|demos?|playground|bench\w*|perf[\w-]*|fuzz\w*|e2e|\.github)(\/|$)/i;
const FROM_CI = /\$\{?(GITHUB|RUNNER|CI|GITLAB)_\w+/;
const isIgnoredVariable = matchAny(({ ci }) => ci?.ignoredVariables, COMMON_RULES.ignoredVariables);

export async function listEntries(job: Job, repository: RepositoryFiles): Promise<Entry[]> {
  const entries: Entry[] = [];
  const exported: string[] = [];
  const missing: string[] = [];
  let place: Place | undefined;
  let changed: string | undefined;
  for (const step of job.steps) {
    if (!place || !job.sharesShell) place = { folder: step.folder, env: [...step.env, ...exported] };
    const commands = step.isAction
      ? [{ ...place, text: step.script, calls: [], isCompound: false }]
      : splitScript(step.script, place, exported);
    for (const command of commands.slice(0, MAX_COMMANDS)) {
      const purpose = await findPurpose(command, commands.length === 1 ? step.name : undefined, missing, repository);
      if (purpose.kind === 'ignored' && !step.isAction) continue;
      if (purpose.reason === INSTALLS_TOOL) missing.push(...toolsOf(command));
      const project = projectOf(command.folder, repository);
      const entry: Entry = {
        ...command,
        ...purpose,
        job,
        project,
        about: step.about ?? step.name ?? '',
        index: entries.length,
        env: neededVariables(command),
      };
      entry.reason =
        job.obstacle ??
        purpose.reason ??
        step.obstacle ??
        findObstacle(entry, repository) ??
        changed ??
        (await findMissingTool(entry, entries, repository));
      if (step.isAction ? repository.home === '.' : concernsProject(entry, repository)) entries.push(entry);
      const isUnbuilt = entry.reason && entry.kind === 'build' && entry.ecosystems.some(({ ci }) => ci?.testsNeedBuild);
      if ((step.changesProject || entry.changesProject || isUnbuilt) && !job.isProse)
        changed ??= `comes after \`${truncate(command.text.split('\n')[0] ?? '', 80)}\`, which is left out`;
    }
  }
  return entries;
}

async function findPurpose(
  { calls, folder, text }: ShellCommand,
  stepName = '',
  missing: string[],
  repository: RepositoryFiles,
): Promise<Purpose> {
  const locate = (path: string) => posix.join(path.startsWith(ROOT) ? '.' : folder, path.replace(ROOT, '.'));
  const purpose = await classify(calls, { read: (path) => repository.read(locate(path)), missing, opened: new Set() });
  const isSource = (path: string) => repository.has(locate(path)) || /^(\.\/)?(src|lib)\/?$/.test(path);
  if (calls.some(([program, ...paths]) => (program === 'rm' || program === 'mv') && paths.some(isSource)))
    return { ...purpose, kind: 'needless', reason: 'removes files of the project', changesProject: true };
  // An unknown program counts as the tests if its step says so.
  const isNamedTests = /^(run )?(the |unit |all )*tests?( suite)?$/i.test(stepName);
  const isUnknown = purpose.kind === 'unknown' || purpose.kind === 'prepare';
  return isUnknown && isNamedTests ? { ...purpose, kind: 'test', id: `script ${text}` } : purpose;
}

/** A program counts as installed if a manifest of the project names it, or an earlier installation in its job. */
async function findMissingTool({ tool, project, ecosystems }: Entry, earlier: Entry[], { read }: RepositoryFiles) {
  if (!tool) return undefined;
  const installs = earlier.filter(({ kind, reason }) => kind === 'setup' && !reason);
  const paths = [
    ...ecosystems.flatMap(({ ci }) => ci?.tools?.declaredIn ?? []).flatMap((name) => [posix.join(project, name), name]),
    ...installs.flatMap(({ calls, folder }) => calls.flat().map((word) => posix.join(folder, word))),
  ];
  const texts = [...(await Promise.all(paths.map(read))), ...installs.map(({ text }) => text)].join('\n');
  // A section of settings such as [tool.ruff] installs nothing, and neither does a script that calls the program.
  const declared = texts.replace(/^\[.*\]|"scripts": *\{("(\\.|[^"\\])*"|[^"}])*\}/gm, '');
  return declared.includes(tool) ? undefined : `uses ${tool}, which the project does not install`;
}

/** The programs that a command such as `go install example.org/tool@latest` brings. */
const toolsOf = ({ calls }: ShellCommand): string[] =>
  calls
    .flatMap((words) => words.slice(words.findIndex((word) => /^(install|i|add)$/.test(word)) + 1 || words.length))
    .map((word) => posix.basename(word.replace(/(?<=.)[@=].*/, '').replace(/\/v\d+$/, '')))
    .filter((name) => !PROVIDED.includes(name));

const PROVIDED = listAll(({ toolchain, registries }) => [
  ...(toolchain?.provided?.flatMap(({ names }) => names) ?? []),
  ...(toolchain?.programs ?? []),
  ...(registries?.clients ?? []),
]);

function projectOf(folder: string, repository: RepositoryFiles): string {
  const isProject = MANIFESTS.some((name) => repository.has(posix.join(folder, name)));
  return isProject || folder === '.' ? folder : projectOf(posix.dirname(folder).replace(/^\/$/, '.'), repository);
}

const refersTo = (text: string, name: string) => new RegExp(`\\$\\{?${name}\\b`).test(text);
const needsCi = (text: string) => FROM_CI.test(text.replaceAll(ROOT, ''));

/** The last value of each variable, without those that mean something only on CI's machines. */
function neededVariables({ env, text }: ShellCommand): string[] {
  return env.filter((each, index) => {
    const name = nameOf(each);
    if (!/^[A-Za-z_]\w*$/.test(name)) return false;
    const later = env.slice(index + 1);
    const next = later.findIndex((other) => nameOf(other) === name);
    if (later.slice(0, next < 0 ? undefined : next + 1).some((other) => refersTo(other, name))) return !needsCi(each);
    return next < 0 && (refersTo(text, name) || !(isIgnoredVariable(each) || needsCi(each) || each.endsWith("=''")));
  });
}

function findObstacle({ text, env, folder, project, kind }: Entry, { home }: RepositoryFiles): string | undefined {
  const all = [text, folder, ...env].join('\n');
  if (all.includes(SECRET)) return 'needs a secret';
  if (needsCi(all) || folder.includes('$')) return 'needs a value that only CI has';
  if (/\|\| *((?!false)[\w:]+|exit 0|echo\b[^;&]*)$/.test(text)) return MAY_FAIL;
  if (text.endsWith('&')) return KEEPS_RUNNING;
  if (!liesIn(folder, '.')) return 'runs outside the repository';
  const below = (path: string) => (liesIn(path, home) ? posix.relative(`/${home}`, `/${path}`) : '');
  const isAside = ASIDE.test(below(folder)) || /(^|\/)(tests?|fixtures)\//.test(below(project));
  return isAside && kind !== 'unknown' ? `concerns only ${folder}` : undefined;
}

/** In a monorepo, a command concerns a project if it runs in its folder, names it, or installs in a folder above it. */
function concernsProject({ folder, calls, kind }: Entry, { home, names }: RepositoryFiles): boolean {
  if (home === '.' || liesIn(folder, home)) return true;
  if (!liesIn(home, folder)) return false;
  const words = calls.flatMap((each) => each.slice(1)).map((word) => word.replace(/^-[\w-]+=|(?<=\w)\.\.\.$/g, ''));
  return kind === 'setup' || words.some((word) => names.includes(word) || liesIn(posix.join(folder, word), home));
}
