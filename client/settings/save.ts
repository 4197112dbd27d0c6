import { mkdirSync } from 'node:fs';
import { applyEdits, modify } from 'jsonc-parser';
import { writeAtomically } from '../../core/system/files.js';
import type { Installation } from '../../worker/installation.js';
import { readSettingsText } from './layers.js';

/** Sets values in a settings file, and leaves its comments and layout as they are. `undefined` removes a value. */
export async function saveSettings(file: string, changes: [path: string[], value: unknown][], mode?: number) {
  let text = (await readSettingsText(file)).trim();
  for (const [path, value] of changes)
    text = applyEdits(text, modify(text, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  writeAtomically(file, `${text}\n`, mode);
}

/** Sets one value in the home's config.json. */
export async function saveSetting({ home }: Installation, path: string[], value: unknown): Promise<void> {
  mkdirSync(home.root, { recursive: true, mode: 0o711 });
  await saveSettings(home.config, [[path, value]], 0o600);
}
