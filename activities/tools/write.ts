import { existsSync, statSync } from 'node:fs';
import { z } from 'zod';
import { MASK } from '../../core/config/secrets.js';
import { writeAtomically } from '../../core/system/files.js';
import { hash } from '../../core/system/hash.js';
import { canEncode, decode, encode, encodingOf } from '../../core/system/text.js';
import { stepIds } from '../../workflows/schemas/ids.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import { once } from '../runtime/step.js';
import { editAll, editText, inStyleOf } from './edit-text.js';
import { readBytes, ToolError, tool } from './tool.js';

const NAMES = { utf8: 'UTF-8', utf16le: 'UTF-16', utf16be: 'UTF-16', latin1: 'an 8-bit encoding' };

export const write = tool({
  description: 'Create or replace a file.',
  schema: z.object({ path: z.string(), content: z.string() }),
  async run({ path, content }, { workspace }) {
    const file = workspace.resolve(path);
    const exists = existsSync(file);
    const bytes = exists ? readBytes(workspace, file, path) : Buffer.of();
    const before = decode(bytes);
    if (content.includes(MASK) && workspace.build.mask(before) !== before)
      throw new ToolError(`${path} holds a secret, which you saw as ${MASK}. Use edit, so that it stays.`);
    const isBinary = before.includes('\0');
    const old = isBinary ? 'utf8' : encodingOf(bytes);
    const encoding = canEncode(content, old) ? old : 'utf8';
    const styled = isBinary ? content : inStyleOf(before, content);
    const mode = exists ? statSync(file).mode & 0o777 : undefined;
    workspace.pinned(file, (pinned) => writeAtomically(pinned, encode(styled, encoding), mode), { makesFolders: true });
    const note =
      encoding === old ? `, in ${NAMES[old]} as before` : ', in UTF-8: its old encoding cannot hold this text';
    return { text: `Wrote ${path}${old === 'utf8' ? '' : note}.`, changed: true };
  },
});

export const edit = tool({
  description: 'Replace old with new in a file: in its one place, or in all.',
  schema: z.object({ path: z.string(), old: z.string(), new: z.string(), all: z.boolean().nullish() }),
  async run({ path, old, new: replacement, all }, { workspace, step }) {
    const file = workspace.resolve(path);
    const bytes = readBytes(workspace, file, path);
    const done = { text: `Edited ${path}.`, changed: true };
    // After a crash, a file that differs from how this step first found it has been edited already.
    const before = await once(step.build, stepIds.beforeEdit(step.id), async () => hash(bytes));
    if (before !== hash(bytes)) return done;
    const encoding = encodingOf(bytes);
    if (!canEncode(replacement, encoding)) throw new ToolError(`${path} is not UTF-8, and cannot hold this text.`);
    const edited = (all ? editAll : editText)(decode(bytes), old, replacement);
    if ('error' in edited) throw new ToolError(workspace.build.mask(edited.error));
    const mode = statSync(file).mode & 0o777;
    workspace.pinned(file, (pinned) => writeAtomically(pinned, encode(edited.text, encoding), mode));
    return all ? { ...done, text: `Edited ${path} in ${count(edited.places ?? 1, 'place')}.` } : done;
  },
});
