import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { isDistinctive, secretsOfFile } from '../config/secrets.js';

const CREDENTIAL_NAME = /^\.|^id_|^(auth|tokens?|cookies?)\.(json|txt)$|credential|secret|\.(env|pem|key|p12)$/i;

/**
 * The user's own instructions and skills, by path from their home folder. A skill may keep a login beside its scripts,
 * so a file is left out if it is named like one, holds settings with a secret, or holds one of the build's secrets.
 */
export function* personalFiles(
  home: string,
  globs: string[],
  secrets: string[],
): Generator<{ path: string; content: Buffer; mode: number }> {
  for (const path of globSync(globs, { cwd: home, ignore: ['**/node_modules/**'] }).sort()) {
    const source = realpathSync(join(home, path));
    const isProse = [path, source].every((each) => /\/[^./][^/]*\.md$/.test(each));
    if (!isProse && [path, source].some((each) => CREDENTIAL_NAME.test(basename(each)))) continue;
    const content = readFileSync(source);
    if (!isProse && secretsOfFile(path, content).some(isDistinctive)) continue;
    if (secrets.some((secret) => content.includes(secret))) continue;
    yield { path, content, mode: statSync(source).mode & 0o777 };
  }
}
