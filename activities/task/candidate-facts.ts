import type { BuildContext } from '../../core/context/build-context.js';
import { isLockFile, isMarkdown, LOCK_FILES, risksOf } from '../../core/ecosystems/paths.js';
import { isComponent, isInterface } from '../../core/ecosystems/ui-paths.js';
import type { FileChange } from '../../core/git/clone.js';
import { touchesOf } from './touches.js';

/** What a candidate's diff says about the stages and the review that it needs. */
export async function readCandidateFacts(
  build: BuildContext,
  { start, audited }: { start: string; audited?: boolean },
  changes: FileChange[],
  tree: string,
) {
  const { clone } = build;
  const paths = changes.map(({ path }) => path);
  const linesIn = (files: FileChange[]) => files.reduce((sum, { lines }) => sum + (lines ?? 0), 0);
  const touches = audited
    ? touchesOf(changes, `${await clone.diff(start, tree, { omit: Object.keys(LOCK_FILES) })}`)
    : [];
  const purpose = await build.latest('errand');
  const ofItself = purpose?.kind !== 'lessons' && purpose?.ofItself;
  return {
    files: paths.length,
    lines: changes.some(({ lines }) => lines === null) ? null : linesIn(changes),
    codeLines: linesIn(changes.filter(({ path }) => !isLockFile(path))),
    touches,
    markdownOnly: paths.every(isMarkdown),
    risk: risksOf(paths),
    ...(build.settings.spot && paths.some(isInterface) && { spotCheck: true }),
    ...(ofItself && { ofItself }),
    ...(paths.some(isComponent) && { components: true }),
  };
}
