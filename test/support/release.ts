import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** The commit of the latest release, and the name of its recording in test/fixtures. */
export const RELEASE = { commit: '688b0442c2d35934bb7438b067fd7d375ef2677e', fixture: '0.1.0-688b044' };

const run = promisify(execFile);

/**
 * Builds a commit of this repository in Nightyard's cache folder, and returns that folder and the path of its command.
 * The first call installs that commit's own npm packages. Later calls find the build there, and return at once.
 */
export async function buildRelease(world, commit = RELEASE.commit) {
  const releases = join(world.env.NIGHTYARD_CACHE, 'releases');
  const folder = join(releases, commit);
  if (!existsSync(folder)) {
    await run('git', ['cat-file', '-e', `${commit}^{commit}`]).catch(() => {
      throw new Error(
        `This clone does not have the released commit ${commit}. If it is a shallow clone, run \`git fetch --unshallow\`.`,
      );
    });
    mkdirSync(releases, { recursive: true });
    const draft = mkdtempSync(join(releases, '.draft-'));
    try {
      await run('git', ['archive', '--prefix=source/', '--output', join(draft, 'source.tar'), commit]);
      await run('tar', ['-xf', 'source.tar'], { cwd: draft });
      // Another test may have unpacked the same commit meanwhile.
      if (!existsSync(folder)) renameSync(join(draft, 'source'), folder);
    } finally {
      rmSync(draft, { recursive: true });
    }
  }
  // The script installs and builds only what is missing. It keeps the real environment, which tells npm its registry.
  await run(process.execPath, ['scripts/prepare.js'], { cwd: folder });
  return { folder, program: join(folder, 'nightyard') };
}
