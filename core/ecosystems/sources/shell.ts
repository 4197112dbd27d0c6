import { posix } from 'node:path';
import { type AndOr, type Command, type CompoundList, type If, type PipelineNode, parse, type Statement } from 'unbash';
import { quoteIfNeeded } from '../../system/command.js';
import { assign, ROOT, UNKNOWN } from './job.js';

// Takes a script apart into commands that can each run alone, and puts commands together again.

/** Where a command runs. */
export interface Place {
  folder: string;
  env: string[];
}

export interface ShellCommand extends Place {
  text: string;
  /** The words of each program that it calls. */
  calls: string[][];
  /** It is more than one call with its arguments. */
  isCompound: boolean;
}

/** A longer script, like a malformed one, counts as one unknown program. */
const MAX_LENGTH = 20_000;

export const nameOf = (assignment: string): string => assignment.slice(0, assignment.indexOf('='));

/** Every call in a part of a script, also those in conditions, loops and substitutions. */
function callsIn(node: unknown): Command[] {
  const found: Command[] = [];
  JSON.stringify(node, (_, value) => {
    if (value?.type === 'Command') found.push(value);
    return value;
  });
  return found;
}

const wordsOf = ({ name, suffix }: Command): string[] =>
  name
    ? [
        name.value,
        ...suffix.flatMap((each) => (each.type === 'Word' ? each.value : each.type === 'Assignment' ? each.text : [])),
      ]
    : [];

const wordsOfCalls = (node: unknown): string[][] =>
  callsIn(node)
    .map(wordsOf)
    .filter((words) => words.length > 0);

export const listCalls = (script: string): string[][] => wordsOfCalls(parse(script));

const changesShell = (call: Command) =>
  !call.name || /^(cd|pushd|popd|export|source|\.|unset|eval)$/.test(call.name.value);

/** The branch of an `if` that only compares fixed texts, as it does once a matrix entry has been filled in. */
function knownBranch(node: If, script: string): readonly Statement[] | undefined {
  const decide = ({ pos, end }: CompoundList) => {
    const [, left, sign, right] =
      /^\[\[? +["']?([\w./-]*)["']? +(==?|!=) +["']?([\w./-]*)["']? +\]\]?;?$/.exec(script.slice(pos, end).trim()) ??
      [];
    return sign === undefined ? undefined : (left === right) === (sign !== '!=');
  };
  for (const branch of [node, ...node.elif]) {
    const isTaken = decide(branch.clause);
    if (isTaken !== false) return isTaken && branch.then.commands;
  }
  return node.else?.commands ?? [];
}

/**
 * `cd` and `export` change `place`, and are no commands of their own. A script that changes its shell in a way that
 * cannot be followed stays in one piece. `exported` gets what the script passes to later steps through GITHUB_ENV.
 */
export function splitScript(source: string, place: Place, exported: string[] = []): ShellCommand[] {
  const script = source.replace(/\$\{?RUNNER_OS\b\}?/g, 'Linux').replaceAll(`\${${ROOT.slice(1)}}`, ROOT);
  const tree = script.length > MAX_LENGTH ? undefined : parse(script);
  if (!tree || tree.errors?.length)
    return [{ ...place, text: script, calls: [[script.slice(0, 100)]], isCompound: true }];
  const start = { ...place };
  const commands: ShellCommand[] = [];
  const pushed: string[] = [];
  let isFollowed = true;

  const visitAll = (statements: readonly Statement[]) => {
    for (const { command, background } of statements)
      if (background) commands.push({ ...describe(command), text: `${describe(command).text} &` });
      else visit(command);
  };
  const describe = (node: PipelineNode | AndOr): ShellCommand => ({
    ...place,
    text: script
      .slice(node.pos, node.end)
      .replace(/\s*\\\n\s*/g, ' ')
      .trim(),
    calls: wordsOfCalls(node),
    isCompound: node.type !== 'Command',
  });
  const visit = (node: PipelineNode | AndOr): void => {
    const branch = node.type === 'If' && knownBranch(node, script);
    if (branch) visitAll(branch);
    else if (
      node.type === 'AndOr' &&
      node.operators.every((each) => each === '&&') &&
      !/^(\[|test )/.test(describe(node).text)
    )
      node.commands.forEach(visit);
    else if (node.type === 'Subshell') {
      const outside = { ...place };
      visitAll(node.body.commands);
      Object.assign(place, outside);
    } else if (node.type !== 'Command' || !follow(node)) {
      const hasHereDocument = node.type === 'Command' && node.redirects.some(({ type }) => type === 'HereDoc');
      if (node.type === 'Function' || hasHereDocument || callsIn(node).some(changesShell)) isFollowed = false;
      commands.push(describe(node));
    }
  };
  const follow = (call: Command): boolean => {
    const [program, first = ''] = wordsOf(call);
    if (program === 'cd' || program === 'pushd') {
      pushed.push(place.folder);
      const target = first.startsWith(ROOT) ? `.${first.slice(ROOT.length)}` : posix.join(place.folder, first);
      place.folder = /^[/~]/.test(first) ? UNKNOWN : posix.join(target, '.').replace(/\/$/, '');
      if (first !== '-') return true;
      pushed.pop();
    }
    if (program === 'popd' || program === 'cd') place.folder = pushed.pop() ?? place.folder;
    else if (program === undefined || program === 'export')
      place.env = [
        ...place.env,
        ...[...call.prefix, ...call.suffix].flatMap((each) => (each.type === 'Assignment' ? each.text : [])),
      ];
    else if (program === 'echo' && /GITHUB_ENV\W*$/.test(describe(call).text)) {
      const [, name, value = ''] = /^(\w+)=(.*)$/.exec(first) ?? [];
      if (name) exported.push(assign(name, value.includes('$(') ? UNKNOWN : value, true));
    }
    // A workspace has its own virtual environment on the PATH.
    else return /^(source|\.)$/.test(program) && /\/(activate|env)$|^\$\w*VENV\w*$/.test(first);
    return true;
  };

  visitAll(tree.commands);
  if (isFollowed) return commands;
  return [{ ...start, text: script.trim(), calls: commands.flatMap(({ calls }) => calls), isCompound: true }];
}

/** CI stops a script at its first failure. Bash ignores `set -e` before `&&`, so a script gets a shell of its own. */
function enclose(text: string, isAlone: boolean): string {
  if (/[\n;]/.test(text)) return `bash -eo pipefail -c ${quoteIfNeeded(text)}`;
  return isAlone || !text.includes('||') ? text : `{ ${text}; }`;
}

/** One line that runs these commands in turn, from the folder `from`. */
export function joinCommands(commands: ShellCommand[], from: string): string {
  const parts: string[] = [];
  const set = new Set<string>();
  let folder = from;
  for (const command of commands) {
    const path = posix.relative(`/${folder}`, `/${command.folder}`);
    if (path) parts.push(`cd ${quoteIfNeeded(path)}`);
    folder = command.folder;
    const env = command.env.filter((each) => !set.has(each));
    const { text, isCompound } = command;
    // Assignments before a command do not count for that command's own arguments.
    if (commands.length === 1 && !isCompound && !text.includes('$')) parts.push([...env, text].join(' '));
    else {
      const exports = env.some((each) => each.includes('$')) ? env : [env.join(' ')].filter(Boolean);
      parts.push(...exports.map((each) => `export ${each}`));
      // Without pipefail, a pipe into `tee` would hide the failure of a test.
      if (isCompound && /[^|]\|[^|]/.test(text)) parts.push('set -o pipefail');
      parts.push(isCompound ? enclose(text, parts.length === 0 && commands.length === 1) : text);
    }
    for (const each of env) set.add(each);
  }
  return parts.join(' && ').replaceAll(ROOT, '$(git rev-parse --show-toplevel)');
}
