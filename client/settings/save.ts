import { mkdirSync } from 'node:fs';
import { applyEdits, modify } from 'jsonc-parser';
import { writeAtomically } from '../../core/system/files.js';
import type { Installation } from '../../worker/installation.js';
import { readSettingsText } from './layers.js';

/** Sets one value in the home's config.json, and leaves its comments and layout as they are. */
export async function saveSetting({ home }: Installation, path: string[], value: unknown): Promise<void> {
  const text = (await readSettingsText(home.config)).trim();
  const edits = modify(text, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } });
  mkdirSync(home.root, { recursive: true, mode: 0o711 });
  writeAtomically(home.config, `${applyEdits(text, edits)}\n`, 0o600);
}
