import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Installation } from '../../../worker/installation.js';

const VERSION = '24.0.0';
const MEMBER = 'package/generated/api.github.com.json';

/**
 * Returns the path of the one file of `@octokit/openapi` that the tests need, which is kept in the cache folder. The
 * package unpacks to 400 MB, and as a dependency it would be installed by everyone who runs Nightyard from a checkout.
 */
export function downloadDescription() {
  const { cache } = new Installation(process.env);
  const file = join(cache, `github-openapi-${VERSION}.json`);
  if (existsSync(file)) return file;
  mkdirSync(cache, { recursive: true });
  const cwd = mkdtempSync(join(cache, 'download-'));
  try {
    const archive = execFileSync('npm', ['pack', `@octokit/openapi@${VERSION}`, '--silent'], { cwd, encoding: 'utf8' });
    execFileSync('tar', ['-xzf', archive.trim(), MEMBER], { cwd });
    renameSync(join(cwd, MEMBER), file);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
  return file;
}
