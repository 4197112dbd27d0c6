import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

// Lists the workflow types, activities, task stages and phases that the current build has. All but the workflow types
// exist only as TypeScript types, so they are read from the built declarations, in whichever file they are.

const declarations = readdirSync('dist/workflows', { recursive: true })
  .filter((name) => name.endsWith('.d.ts'))
  .map((name) => readFileSync(join('dist/workflows', name), 'utf8'))
  .join('\n');

/** Returns what `pattern` captures in the declaration of the type or interface with this name. */
function namesIn(type, pattern) {
  const [text = ''] =
    new RegExp(`^export (type|interface) ${type}\\b.*?(?=^export |(?!.))`, 'ms').exec(declarations) ?? [];
  const names = [...text.replace(/\/\*\*.*?\*\//gs, '').matchAll(pattern)].map(([, name]) => name);
  if (names.length === 0) throw new Error(`No names were found in the type ${type}. Has it been renamed or reshaped?`);
  return names;
}

export const CURRENT = {
  'workflow type': Object.keys(await import('../../dist/workflows/index.js')),
  activity: ['SharedActivities', 'HostActivities'].flatMap((type) => namesIn(type, /^ {4}(\w+)[(<:]/gm)),
  stage: ['ChildStage', 'BuildStage'].flatMap((type) => namesIn(type, /\bat: '([\w-]+)'/g)),
  phase: namesIn('Phase', /'([\w-]+)'/g),
};
