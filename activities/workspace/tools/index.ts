import { isUtf8 } from 'node:buffer';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { type BuildContext, digestOf, STORED } from '../../context.js';
import { describeDecision, readRows } from '../../decisions/log.js';
import { codeOf, writeAtomically } from '../../files.js';
import { linesOf } from '../../plans/markdown.js';
import { placeOf } from '../../plans/names.js';
import { lookUpAnchor } from '../../plans/refs.js';
import { splitRef } from '../../plans/sources.js';
import { MASK } from '../../secrets.js';
import { once, type Step } from '../../step.js';
import { howItEnded } from '../command.js';
import { Outside, type Workspace } from '../workspace.js';
import { editText, inStyleOf } from './edit-text.js';

export interface ToolResult {
  text: string;
  failed?: boolean;
  /** A file was written. */
  changed?: boolean;
}

export interface ToolContext {
  workspace: Workspace;
  step: Step;
  readOnly: boolean;
  /** How many characters a result may have. */
  limit: number;
}

export interface Tool<Schema extends z.ZodType = z.ZodType> {
  description: string;
  schema: Schema;
  run(input: z.output<Schema>, context: ToolContext): Promise<ToolResult>;
}

const tool = <Schema extends z.ZodType>(definition: Tool<Schema>): Tool => definition;

/** A mistake of the model's. It is told, and goes on. */
class Refusal extends Error {}

const MAX_FILE_BYTES = 20_000_000;
const MAX_LINES = 2000;
const LOG_LINES = 500;
const MAX_COMMAND_SECONDS = 3600;
// Linux takes no single argument above 128 KiB.
const MAX_COMMAND_BYTES = 100_000;

function readBytes(file: string, path: string): Buffer {
  const stats = statSync(file);
  if (!stats.isFile()) throw new Refusal(`${path} is not a regular file.`);
  if (stats.size > MAX_FILE_BYTES)
    throw new Refusal(`${path} has ${stats.size} bytes, too many for this tool. Use bash.`);
  return readFileSync(file);
}

/** A file that is not UTF-8 is taken byte for byte, so that writing it back changes nothing else. */
const encodingOf = (bytes: Buffer) => (isUtf8(bytes) ? 'utf8' : 'latin1');

/** The build's log is cut to its end, since it grows without bound. The ledger keeps all of it. */
async function storedText(build: BuildContext, key: string): Promise<string | undefined> {
  const { content } = build.ledger;
  if (key === 'decisions') return (await readRows(build)).map(describeDecision).join('\n');
  if (key !== 'log') return content.get(build.id, 'text', key);
  const events = await content.events(build.id, { last: LOG_LINES });
  const lines = events.flatMap(({ task, text }) => `${task ? `${task} ` : ''}${text}`.split('\n'));
  return build.mask(lines.slice(-LOG_LINES).join('\n'));
}

async function textAt(path: string, workspace: Workspace): Promise<string> {
  const { build } = workspace;
  if (path.startsWith(STORED)) {
    const stored = await storedText(build, path.slice(STORED.length));
    if (stored === undefined) throw new Refusal(`There is no stored text ${path}.`);
    return stored;
  }
  const isThere = (name: string) => existsSync(workspace.resolve(name));
  const [name, anchor] = isThere(path) ? [path, ''] : splitRef(path);
  // A ref names a plan document by its bare name, which a file at the project's root may have too.
  const place = placeOf(build.repository, name);
  const file = workspace.resolve((anchor || !isThere(name)) && isThere(place) ? place : name);
  if (statSync(file).isDirectory()) {
    return readdirSync(file, { withFileTypes: true })
      .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
      .join('\n');
  }
  const bytes = readBytes(file, path);
  if (bytes.includes(0)) throw new Refusal(`${path} is a binary file of ${bytes.length} bytes.`);
  const text = build.mask(bytes.toString(encodingOf(bytes)).replace(/^\ufeff/, ''));
  if (!anchor) return text;
  const section = lookUpAnchor(name, text, anchor);
  if (typeof section === 'string') throw new Refusal(section);
  const { start, end } = section;
  return [`[lines ${start}-${end} of ${name}]`, ...linesOf(text).slice(start - 1, end)].join('\n');
}

const read = tool({
  description: 'Read a file. offset and limit count lines, from 1.',
  schema: z.object({ path: z.string(), offset: z.number().nullish(), limit: z.number().nullish() }),
  async run({ path, offset, limit: count }, { workspace, limit }) {
    const lines = (await textAt(path, workspace)).replace(/\r?\n$/, '').split(/\r?\n/);
    const first = Math.max(1, Math.floor(offset ?? 1));
    if (first > lines.length) throw new Refusal(`${path} has only ${lines.length} lines.`);
    const page: string[] = [];
    let size = 0;
    for (const line of lines.slice(first - 1, first - 1 + Math.max(1, Math.min(count || MAX_LINES, MAX_LINES)))) {
      size += line.length + 1;
      if (size > limit && page.length > 0) break;
      page.push(line.length > limit ? `${line.slice(0, limit)}[the line goes on]` : line);
    }
    const next = first + page.length;
    const more =
      next > lines.length ? '' : `\n[lines ${first}-${next - 1} of ${lines.length}; read on with offset ${next}]`;
    return { text: page.join('\n') + more || '(empty)' };
  },
});

const write = tool({
  description: 'Create or replace a file.',
  schema: z.object({ path: z.string(), content: z.string() }),
  async run({ path, content }, { workspace }) {
    const file = workspace.resolve(path);
    const exists = existsSync(file);
    mkdirSync(dirname(file), { recursive: true });
    const before = exists ? readBytes(file, path).toString() : '';
    if (content.includes(MASK) && workspace.build.mask(before) !== before)
      throw new Refusal(`${path} holds a secret, which you saw as ${MASK}. Use edit, so that it stays.`);
    const styled = inStyleOf(before, content);
    writeAtomically(file, styled, exists ? statSync(file).mode & 0o777 : undefined);
    return { text: `Wrote ${path}.`, changed: true };
  },
});

const edit = tool({
  description: 'Replace the one place in a file where old stands with new.',
  schema: z.object({ path: z.string(), old: z.string(), new: z.string() }),
  async run({ path, old, new: replacement }, { workspace, step }) {
    const file = workspace.resolve(path);
    const bytes = readBytes(file, path);
    const done = { text: `Edited ${path}.`, changed: true };
    // After a crash, a file that differs from how this step first found it has been edited already.
    const before = await once(step.build, `${step.id}/before`, async () => digestOf(bytes));
    if (before !== digestOf(bytes)) return done;
    const encoding = encodingOf(bytes);
    if (encoding === 'latin1' && /[^\0-\xff]/.test(replacement))
      throw new Refusal(`${path} is not UTF-8, and cannot hold this text.`);
    const edited = editText(bytes.toString(encoding), old, replacement);
    if ('error' in edited) throw new Refusal(workspace.build.mask(edited.error));
    writeAtomically(file, Buffer.from(edited.text, encoding), statSync(file).mode & 0o777);
    return done;
  },
});

const bash = tool({
  description:
    'Run a command in a fresh shell, in the project folder. What it starts ends with it. timeout is in seconds.',
  schema: z.object({ command: z.string(), timeout: z.number().nullish() }),
  async run({ command, timeout }, { workspace, step, readOnly, limit }) {
    if (step.interrupted)
      throw new Refusal(
        'A restart cut this command off, and it was not run again. Check what it did before you repeat it.',
      );
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES || command.includes('\0')) {
      throw new Refusal('The command is too long, or holds a NUL. Write it to a file and run that.');
    }
    const { build } = workspace;
    const timeoutMs =
      timeout && timeout > 0
        ? Math.min(timeout, MAX_COMMAND_SECONDS) * 1000
        : Math.max(build.settings.timeouts.commandMs, 2 * (await build.ledger.evidence.longestCheck(build.id)));
    const finished = await workspace.run(command, { timeoutMs, readOnly });
    const failed = finished.exitCode !== 0;
    const parts = [
      await build.excerpt(finished.output.trimEnd(), Math.min(limit, 16_000)),
      failed ? `[${howItEnded(finished)}]` : '',
      failed && finished.refusedHosts.length > 0
        ? `[the sandbox does not allow ${finished.refusedHosts.join(', ')}]`
        : '',
    ];
    return { text: parts.filter(Boolean).join('\n') || '(no output)', failed };
  },
});

export const TOOLS = { read, write, edit, bash };
export type ToolName = keyof typeof TOOLS;

const FILE_ERRORS: Record<string, string> = {
  ENOENT: 'There is no such file.',
  ENOTDIR: 'A part of the path is a file, not a folder.',
  EEXIST: 'A part of the path is a file, not a folder.',
  EISDIR: 'The path is a folder.',
  EACCES: 'Permission denied.',
  ENAMETOOLONG: 'The path is too long.',
  ERR_INVALID_ARG_VALUE: 'The path is not valid.',
};

/** Runs a tool. What the model got wrong comes back as its result; only our own faults are thrown. */
export async function runTool({ schema, run }: Tool, input: unknown, context: ToolContext): Promise<ToolResult> {
  const parsed = schema.safeParse(input);
  if (!parsed.success) return { text: `Error: wrong arguments.\n${z.prettifyError(parsed.error)}`, failed: true };
  try {
    return await run(parsed.data, context);
  } catch (error) {
    const text =
      error instanceof Refusal || error instanceof Outside ? error.message : FILE_ERRORS[codeOf(error) ?? ''];
    if (!text) throw error;
    return { text: `Error: ${text}`, failed: true };
  }
}
