import { existsSync, readdirSync, statSync } from 'node:fs';
import { z } from 'zod';
import { AT_BASE, type BuildContext, STORED } from '../../core/context/build-context.js';
import { describeDecision, readRows } from '../../core/learning/decision-log.js';
import { linesOf } from '../../core/plans/markdown.js';
import { placeOf } from '../../core/plans/names.js';
import { lookUpAnchor, splitRef } from '../../core/plans/refs.js';
import { decode } from '../../core/system/text.js';
import type { Workspace } from '../../core/workspace/workspace.js';
import { readBytes, ToolError, tool } from './tool.js';

const MAX_LINES = 2000;
const LOG_LINES = 500;

/** The build's log is cut to its end, since it grows without bound. The ledger keeps all of it. */
async function storedText(build: BuildContext, key: string): Promise<string | undefined> {
  const { content } = build.ledger;
  if (key.startsWith(AT_BASE)) {
    const text = await build.clone.read(build.repository.base, key.slice(AT_BASE.length));
    return text === null ? undefined : build.mask(text);
  }
  if (key === 'decisions') return (await readRows(build)).map(describeDecision).join('\n');
  if (key !== 'log') return content.get(build.id, 'text', key);
  const events = await content.events(build.id, { last: LOG_LINES });
  const lines = events.flatMap(({ task, text }) => `${task ? `${task} ` : ''}${text}`.split('\n'));
  return build.mask(lines.slice(-LOG_LINES).join('\n'));
}

const breakLine = (line: string, length: number) =>
  line.match(new RegExp(`.{1,${Math.floor(length / 2)}}`, 'gu'))?.join('\n') ?? line;

async function textAt(path: string, workspace: Workspace, limit: number): Promise<string> {
  const { build } = workspace;
  if (path.startsWith(STORED)) {
    const stored = await storedText(build, path.slice(STORED.length));
    if (stored === undefined) throw new ToolError(`There is no stored text ${path}.`);
    // No command can open a stored text, so a line that is too long for one result is broken into several.
    return stored.replace(new RegExp(`^.{${limit + 1},}`, 'gm'), (line) => breakLine(line, limit));
  }
  const isThere = (name: string) => existsSync(workspace.resolve(name));
  const [name, anchor] = isThere(path) ? [path, ''] : splitRef(path);
  // A ref names a plan document by its bare name, which a file at the project's root may have too.
  const place = placeOf(build.repository, name);
  const file = workspace.resolve((anchor || !isThere(name)) && isThere(place) ? place : name);
  if (statSync(file).isDirectory()) {
    return workspace
      .pinned(`${file}/.`, (folder) => readdirSync(folder, { withFileTypes: true }))
      .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
      .join('\n');
  }
  const bytes = readBytes(workspace, file, path);
  const decoded = decode(bytes);
  if (decoded.includes('\0')) throw new ToolError(`${path} is a binary file of ${bytes.length} bytes.`);
  const text = build.mask(decoded.replace(/^\ufeff/, ''));
  if (!anchor) return text;
  const section = lookUpAnchor(name, text, anchor);
  if (typeof section === 'string') throw new ToolError(section);
  const { start, end } = section;
  return [`[lines ${start}-${end} of ${name}]`, ...linesOf(text).slice(start - 1, end)].join('\n');
}

export const read = tool({
  description: 'Read a file. offset and limit count lines, from 1.',
  schema: z.object({ path: z.string(), offset: z.number().nullish(), limit: z.number().nullish() }),
  async run({ path, offset, limit: count }, { workspace, limit }) {
    const lines = (await textAt(path, workspace, limit)).replace(/\r?\n$/, '').split(/\r?\n/);
    const first = Math.max(1, Math.floor(offset ?? 1));
    if (first > lines.length) throw new ToolError(`${path} has only ${lines.length} lines.`);
    const page: string[] = [];
    let size = 0;
    for (const line of lines.slice(first - 1, first - 1 + Math.max(1, Math.min(count || MAX_LINES, MAX_LINES)))) {
      size += line.length + 1;
      if (size > limit && page.length > 0) break;
      page.push(line.length > limit ? `${line.slice(0, limit)}[the line goes on; use bash for the rest]` : line);
    }
    const next = first + page.length;
    const more =
      next > lines.length ? '' : `\n[lines ${first}-${next - 1} of ${lines.length}; read on with offset ${next}]`;
    return { text: page.join('\n') + more || '(empty)' };
  },
});
