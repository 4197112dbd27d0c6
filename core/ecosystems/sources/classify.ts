import { posix } from 'node:path';
import { COMMON_RULES, ONLY_PREPARES, SCRIPT_NAMES } from '../command-rules.js';
import type { CommandRules, Ecosystem, ReadFile } from '../ecosystem.js';
import { ECOSYSTEMS } from '../index.js';
import { listCalls } from './shell.js';

// Says what a command is for, from the ecosystems' rules and from the scripts that it calls.

export interface Purpose {
  /** `prepare` is an unknown script of the project's, which counts as setup if tests follow it. */
  kind: 'test' | 'build' | 'lint' | 'setup' | 'prepare' | 'unknown' | 'ignored' | 'needless' | 'left-out';
  reason?: string;
  changesProject?: boolean;
  /** It installs packages, itself or in a script that it calls. */
  installs?: boolean;
  /** There are none for a script whose commands are all unknown. */
  ecosystems: Ecosystem[];
  /** Commands with the same id do the same work. */
  id: string;
  /** The ids of all that it runs. */
  reaches: string[];
  scope: 'whole' | 'part' | 'narrowed';
  /** The program that it calls in the end, if the project has to install that. */
  tool?: string;
}

export interface Surroundings {
  /** Takes paths from the command's folder. */
  read: ReadFile;
  /** The tools that the job installs in steps which are left out. */
  missing: string[];
  /** The scripts that have been opened for this command. */
  opened: Set<string>;
}

const MAX_SCRIPTS = 30;
const MAX_SCRIPT_LENGTH = 50_000;

const RULES: { rules: CommandRules; ecosystems: Ecosystem[] }[] = [
  { rules: COMMON_RULES, ecosystems: [] },
  // A tool such as make runs the commands of any language.
  ...ECOSYSTEMS.flatMap((each) =>
    each.ci ? { rules: each.ci, ecosystems: each.commands?.isFallback ? [] : [each] } : [],
  ),
];

export const purpose = (kind: Purpose['kind'], more: Partial<Purpose> = {}): Purpose => ({
  kind,
  ecosystems: [],
  id: '',
  reaches: [],
  scope: 'whole',
  ...more,
});

const ORDER: Purpose['kind'][] = ['left-out', 'test', 'build', 'lint', 'setup', 'prepare', 'needless', 'unknown'];

/** The purpose of several calls together is that of the one that matters most. */
export async function classify(calls: string[][], around: Surroundings): Promise<Purpose> {
  return sum(await classifyEach(calls, around));
}

async function classifyEach(calls: string[][], around: Surroundings): Promise<Purpose[]> {
  const all: Purpose[] = [];
  for (const words of calls) all.push(await classifyCall(words, around));
  return all;
}

function sum(all: Purpose[]): Purpose {
  const kind = ORDER.find((each) => all.some((one) => one.kind === each));
  const main = all.filter((one) => one.kind === kind);
  if (!main[0]) return purpose('ignored');
  return {
    ...(main.find(({ scope }) => scope === 'whole') ?? main[0]),
    ecosystems: [...new Set(main.flatMap(({ ecosystems }) => ecosystems))],
    installs: all.some(({ installs }) => installs),
    reaches: all.flatMap(({ id, reaches }) => [id, ...reaches]).filter(Boolean),
  };
}

const reasonIn = (reasons: Record<string, RegExp> = {}, call: string) =>
  Object.keys(reasons).find((reason) => reasons[reason]?.test(call));

async function classifyCall(given: string[], around: Surroundings, depth = 0): Promise<Purpose> {
  // Scripts often put the folder of their tools in a variable.
  const words = given.with(0, given[0]?.replace(/^\$\{\w+\}(?=\w)/, '') ?? '');
  const call = words.join(' ').slice(0, 2000);
  const [program = ''] = words;
  if (around.missing.includes(program))
    return purpose('left-out', { reason: `uses ${program}, which the project does not install` });
  for (const { rules, ecosystems } of RULES) {
    const [leftOut, needless] = [reasonIn(rules.leftOut, call), reasonIn(rules.needless, call)];
    if (leftOut) return purpose('left-out', { reason: leftOut });
    if (needless) return purpose('needless', { reason: needless });
    if (rules.ignored?.test(call)) return purpose('ignored');
    if (rules.changesProject?.test(call))
      return purpose('needless', { reason: 'changes the project or its dependencies', changesProject: true });
    if (rules.setup?.test(call)) return purpose('setup', { ecosystems, id: call, installs: true });
    const scripts = await rules.scripts?.(words, around.read);
    const scope = rules.narrowed?.test(call) ? 'narrowed' : rules.part?.test(call) ? 'part' : 'whole';
    if (scripts) return classifyScript(scripts, ecosystems, around, scope);
    for (const kind of ['test', 'lint', 'build'] as const) {
      const match = rules[kind]?.exec(call);
      if (!match) continue;
      const id = scope === 'part' ? call : match.slice(1).filter(Boolean).join(' ') || program;
      return purpose(kind, { ecosystems, id, scope, tool: rules.tools?.programs.exec(call)?.[0] });
    }
  }
  for (const { rules, ecosystems } of RULES) {
    const rest = depth < 5 && rules.launcher && call.replace(rules.launcher, '');
    if (!rest || rest === call) continue;
    const launched = await classifyCall(rest.split(' '), around, depth + 1);
    return { ...launched, ecosystems: launched.ecosystems.length > 0 ? launched.ecosystems : ecosystems };
  }
  return classifyOther(words, around);
}

const INTERPRETER = /^((ba)?sh|node|tsx|python[\d.]*|ruby|perl)$/;

/** A script in the repository, or a program of a language that has no record. */
async function classifyOther(words: string[], around: Surroundings): Promise<Purpose> {
  const [program = '', ...rest] = words;
  const [first = '', second = ''] = rest.filter((word) => !word.startsWith('-'));
  if (/^(ba)?sh$/.test(program) && /^-\w*c$/.test(rest[0] ?? '')) return classify(listCalls(first), around);
  const [path, argument] = INTERPRETER.test(program) ? [first, second] : [program.includes('/') ? program : '', first];
  const text = path && (await around.read(path));
  if (text) {
    const isShell = /^#!.*\b(ba)?sh\b/.test(text) || path.endsWith('.sh');
    const name = `${posix.parse(path).name} ${/^[a-z][\w-]*$/.test(argument) ? argument : ''}`.trim();
    const found = await classifyScript(
      { names: [name], text: isShell ? text : program },
      [],
      around,
      'whole',
      !isShell,
    );
    return found.kind === 'unknown' ? purpose('prepare') : found;
  }
  if (ONLY_PREPARES.test(program)) return purpose('prepare');
  // An earlier step has built this program.
  if (/^[\w./-]*\/[\w-]*tests?$/.test(program)) return purpose('test', { id: `script ${program}` });
  const id = `${program} ${first}`;
  if (
    /^(tests?|spec)$/.test(first) ||
    (first === 'build' && second === 'test') ||
    /(^|\/)(rspec|phpunit|pest|bats|prove)$/.test(program)
  )
    return purpose('test', { id: program });
  if (/^(install|restore|deps\.get|deps|get)$/.test(first) || id === 'pub get') return purpose('setup', { id });
  if (/^(build|compile)$/.test(first)) return purpose('build', { id });
  if (/^(lint|check|analy[sz]e)$/.test(first) || rest.some((word) => /^--(check|verify)/.test(word)))
    return purpose('lint', { id });
  return purpose('unknown');
}

const NAMED: [RegExp, Purpose['kind']][] = [
  [/\b(install|init|setup|bootstrap|deps|sync|requirements)\b(?! test$)/, 'setup'],
  [/\b(lint\w*|type ?checks?|types|typescript|typing|tsc|mypy|vet|style)\b/, 'lint'],
  [/\b((run|unit)?tests?|specs?|unit|cov|coverage)\b/, 'test'],
  [/\b(checks?|verify|validate)\b|^ci$/, 'lint'],
  [/^(all|default)$|\b(build|compile|bundle|generate|gen|codegen)\b/, 'build'],
];
/** The words of a script's name that do not narrow it to some of the tests. */
const WHOLE =
  /^((run|(run|unit)?tests?|ci|all|cov|coverage|checks?|verify|validate|default|only|race|full|manage)( |$))+$/;

async function classifyScript(
  { names, text }: { names: string[]; text: string },
  ecosystems: Ecosystem[],
  around: Surroundings,
  scope: Purpose['scope'],
  isOpaque = false,
): Promise<Purpose> {
  const name = names
    .join(' ')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .trim()
    .toLowerCase();
  const objection = SCRIPT_NAMES.find(([pattern]) => pattern.test(name));
  if (objection) return purpose('needless', { reason: objection[1] });
  const key = `${name}\n${text}`;
  if (around.opened.has(key)) return purpose('ignored');
  const isOutermost = around.opened.size === 0;
  around.opened.add(key);
  const canOpen = !isOpaque && around.opened.size <= MAX_SCRIPTS && text.length <= MAX_SCRIPT_LENGTH;
  const all = canOpen ? await classifyEach(listCalls(text), around) : [purpose('unknown')];
  const inner = sum(all);
  const id = `script ${name}`;
  if (inner.kind === 'left-out') return { ...inner, ecosystems, id };

  const named = NAMED.find(([pattern]) => pattern.test(name))?.[1];
  const has = (...kinds: Purpose['kind'][]) => all.some(({ kind }) => kinds.includes(kind));
  // The name decides, unless the script runs tests, or all that it runs is known.
  const isKnown =
    has('test') ||
    (named !== 'setup' &&
      (has('needless') || (named === 'test' && has('lint'))) &&
      !has('unknown', 'prepare', 'build'));
  const kind = isKnown ? inner.kind : (named ?? (inner.kind === 'ignored' ? 'unknown' : inner.kind));
  if (isOutermost && kind !== 'setup' && inner.installs && name !== 'test')
    return purpose('left-out', { reason: 'installs packages each time that it runs' });
  const isNarrowed =
    scope === 'narrowed' || (ecosystems.length === 0 && inner.kind === kind && inner.scope === 'narrowed');
  return purpose(kind, {
    reason: kind === 'needless' ? inner.reason : undefined,
    ecosystems: [...new Set([...ecosystems, ...(inner.kind === kind ? inner.ecosystems : [])])],
    id,
    installs: inner.installs,
    reaches: inner.reaches,
    scope: isNarrowed ? 'narrowed' : kind === 'test' && !WHOLE.test(name) ? 'part' : 'whole',
  });
}
