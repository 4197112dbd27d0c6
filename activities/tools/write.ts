import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { MASK } from '../../core/config/secrets.js';
import { writeAtomically } from '../../core/system/files.js';
import { hash } from '../../core/system/hash.js';
import { stepIds } from '../../workflows/schemas/ids.js';
import { once } from '../runtime/step.js';
import { editText, inStyleOf } from './edit-text.js';
import { encodingOf, readBytes, ToolError, tool } from './tool.js';

export const write = tool({
  description: 'Create or replace a file.',
  schema: z.object({ path: z.string(), content: z.string() }),
  async run({ path, content }, { workspace }) {
    const file = workspace.resolve(path);
    const exists = existsSync(file);
    mkdirSync(dirname(file), { recursive: true });
    const before = exists ? readBytes(file, path).toString() : '';
    if (content.includes(MASK) && workspace.build.mask(before) !== before)
      throw new ToolError(`${path} holds a secret, which you saw as ${MASK}. Use edit, so that it stays.`);
    const styled = inStyleOf(before, content);
    writeAtomically(file, styled, exists ? statSync(file).mode & 0o777 : undefined);
    return { text: `Wrote ${path}.`, changed: true };
  },
});

export const edit = tool({
  description: 'Replace the one place in a file where old stands with new.',
  schema: z.object({ path: z.string(), old: z.string(), new: z.string() }),
  async run({ path, old, new: replacement }, { workspace, step }) {
    const file = workspace.resolve(path);
    const bytes = readBytes(file, path);
    const done = { text: `Edited ${path}.`, changed: true };
    // After a crash, a file that differs from how this step first found it has been edited already.
    const before = await once(step.build, stepIds.beforeEdit(step.id), async () => hash(bytes));
    if (before !== hash(bytes)) return done;
    const encoding = encodingOf(bytes);
    if (encoding === 'latin1' && /[^\0-\xff]/.test(replacement))
      throw new ToolError(`${path} is not UTF-8, and cannot hold this text.`);
    const edited = editText(bytes.toString(encoding), old, replacement);
    if ('error' in edited) throw new ToolError(workspace.build.mask(edited.error));
    writeAtomically(file, Buffer.from(edited.text, encoding), statSync(file).mode & 0o777);
    return done;
  },
});
