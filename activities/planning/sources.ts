import { isAbsolute, posix, relative } from 'node:path';
import { type BuildContext, STORED } from '../../core/context/build-context.js';
import { describeDecision, readRows } from '../../core/learning/decision-log.js';
import { placeOf } from '../../core/plans/names.js';
import { lookUpAnchor, splitRef } from '../../core/plans/refs.js';
import { escapeRegExp } from '../../core/system/text.js';
import type { Source } from '../../workflows/schemas/evidence.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { SubmitContext } from '../runtime/submit-context.js';

// Checks that what an agent cites is really there.

/** Stands for what the agent's own tools have printed. */
const OUTPUT = 'output';

/** Texts that may be cited besides the commit's files, by name. A name can stand for several, each with its own label. */
export type Citable = Record<string, { label: string; text: string }[]>;

/** Each result of the agent's calls so far, labelled with its call. A refusal of `submit` repeats the quote, so it is none. */
export async function ownOutput({ build, agent }: SubmitContext): Promise<Citable> {
  const messages = (await build.ledger.content.transcript(build.id, agent.id)).map(({ message }) => message);
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
  const results = messages.flatMap((message) => {
    const call = message.role === 'tool' && calls.find(({ id }) => id === message.callId);
    return call && call.name !== 'submit'
      ? { label: `the output of ${call.name} ${truncate(call.arguments, 300)}`, text: message.text }
      : [];
  });
  return { [OUTPUT]: results };
}

async function readCitable(
  { build, workspace }: SubmitContext,
  commit: string,
  file: string,
): Promise<Citable[string]> {
  const found = (label: string, text?: string | null) =>
    typeof text === 'string' ? [{ label, text: build.mask(text) }] : [];
  if (file === 'goal') {
    const notes = (await build.ledger.builds.cards(build.id)).flatMap(({ answer }) => answer?.note ?? []);
    return found(file, [build.record.goal, ...notes].join('\n'));
  }
  if (file.startsWith(`${STORED}context/`))
    return found(file, await build.ledger.content.get(build.id, 'text', file.slice(STORED.length)));
  const row = /^D-\d-\d+$/.test(file) && (await readRows(build)).find(({ decision_id }) => decision_id === file);
  if (row) return found(file, describeDecision(row));
  const [given] = splitRef(file);
  const name = posix.normalize(isAbsolute(given) ? relative(workspace.project, workspace.fromSeen(given)) : given);
  // The project's root may have a file with a plan document's name.
  const paths = [...new Set([placeOf(build.repository, name), name])];
  return (await Promise.all(paths.map(async (path) => found(path, await build.clone.read(commit, path))))).flat();
}

/** The lines at which a quote begins. Only the spacing may differ, since a quote can span a wrapped line. */
function linesWith(text: string, quote: string): number[] {
  const pattern = quote.trim().split(/\s+/).map(escapeRegExp);
  const lines: number[] = [];
  let [line, counted] = [1, 0];
  for (const { index } of text.matchAll(new RegExp(pattern.join('\\s+'), 'g'))) {
    line += text.slice(counted, index).split('\n').length - 1;
    counted = index;
    lines.push(line);
  }
  return lines;
}

/** Returns the sources that exist, each with its true file and line, and a fault for each of the others. */
export async function cite<S extends Source>(
  context: SubmitContext,
  commit: string,
  sources: S[],
  more: Citable = {},
): Promise<{ cited: S[]; faults: string[] }> {
  const cited: S[] = [];
  const faults: string[] = [];
  for (const source of sources) {
    const { file, quote, line = 1 } = source;
    const texts = (Object.hasOwn(more, file) && more[file]) || (await readCitable(context, commit, file));
    const [hit] = texts
      .flatMap(({ label, text }) => linesWith(text, quote).map((found) => ({ file: label, line: found })))
      .sort((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line));
    if (hit) cited.push({ ...source, ...hit });
    else if (texts.length === 0) faults.push(`There is no source "${file}".`);
    else faults.push(`This quote is not in ${file}; copy it word for word: ${JSON.stringify(truncate(quote, 120))}`);
  }
  return { cited, faults };
}

/** A fault for each ref whose file or anchor does not exist. */
export async function deadRefs(
  { repository }: BuildContext,
  refs: { ref: string }[],
  read: (path: string) => Promise<string | null>,
): Promise<string[]> {
  const faults: string[] = [];
  for (const ref of new Set(refs.map(({ ref }) => ref))) {
    const [name, anchor] = splitRef(ref);
    const text = name ? await read(placeOf(repository, name)) : null;
    const found = text === null ? `There is no file "${name}".` : anchor ? lookUpAnchor(name, text, anchor) : null;
    if (typeof found === 'string') faults.push(`The ref ${ref} is dead. ${found}`);
  }
  return faults;
}
