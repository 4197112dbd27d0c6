import { posix } from 'node:path';
import { isAllowed } from '../../workflows/rules/allowed-paths.js';
import type { Risk } from '../../workflows/schemas/vocabulary.js';
import type { FileChange } from '../git/clone.js';
import { MANIFESTS } from './detect.js';
import { matchAny, mergeAll } from './index.js';

// What a changed path means, judged by its name.

/** Each lock file's manifest. */
export const LOCK_FILES = mergeAll(({ files }) => files?.locks);

/** Whether a path is the lock file of a manifest that is among the allowed paths or that changed, beside it or below it. */
export function followsManifest(path: string, changed: string[], allowedPaths: string[]): boolean {
  const name = posix.basename(path);
  const manifest = Object.hasOwn(LOCK_FILES, name) && LOCK_FILES[name];
  if (!manifest) return false;
  const folder = posix.dirname(path);
  const isBelow = (other: string) => /^\.(\.(\/\.\.)*)?$/.test(folder) || other.startsWith(`${folder}/`);
  return (
    isAllowed(allowedPaths, posix.join(folder, manifest)) ||
    changed.some((other) => posix.basename(other) === manifest && isBelow(other))
  );
}

export const isTest = matchAny(
  ({ files }) => files?.tests,
  /(^|\/)(tests?|e2e)\/|(^|[/._-])tests?\.\w+$|(^|\/)test[_-][^/]*$|Tests?\.\w+$|\.(t|bats)$/,
  // In these languages a spec is a specification, and no test.
  /^(?!.*\.(go|rs|py|java)$)((.*\/)?specs?\/|(.*[/._-])?spec\.\w+$)/,
);
const HOOK =
  /(^|\/)(\.husky|\.githooks|\.git-hooks)\/|(^|\/)(\.?lefthook\.ya?ml|\.pre-commit-config\.yaml|\.lintstagedrc[^/]*|lint-staged\.config\.\w+)$/;
const INSTRUCTIONS =
  /(^|\/)(AGENTS|CLAUDE|GEMINI|copilot-instructions)(\.\w+)?\.md$|(^|\/)(\.cursorrules|nightyard\.json)$|(^|\/)\.(agents|claude|codex|cursor)(\/|$)/i;
const isCheckConfig = matchAny(({ files }) => files?.checkConfig, /(^|\/)\.github\/workflows\//);

export interface CheckSources {
  /** The check commands, and the scripts that they can call. */
  text: string;
  /** The manifests whose scripts differ. */
  changedScripts: string[];
  hooksFolder: string | null;
  /** Instruction files under other names than the usual. One that ends in `/` is a folder of them. */
  ruleFiles?: string[];
}

/** Why a change could weaken how work is judged, if it could. */
export function flagOf(
  { path, status, onlyGrew }: FileChange,
  { text, changedScripts, hooksFolder, ruleFiles = [] }: CheckSources,
): string | null {
  const stem = path.replace(/\.[cm]?[jt]s$/, '');
  const isCalled =
    status !== 'added' && text.split(/[\s'"=;&|()]+/).some((word) => [path, stem].includes(word.replace(/^\.\//, '')));
  const isRule = ruleFiles.some((each) => (each.endsWith('/') ? path.startsWith(each) : path === each));
  if (INSTRUCTIONS.test(path) || isRule) return `${path}: agent instructions were ${status}`;
  if (HOOK.test(path) || (hooksFolder && path.startsWith(`${hooksFolder}/`))) return `${path}: a hook was ${status}`;
  // Without its rule there, a file that should be encrypted is committed in plain text the next time.
  if (/(^|\/)\.gitattributes$/.test(path) && !onlyGrew) return `${path}: git attributes were ${status}`;
  if (changedScripts.includes(path)) return `${path}: its scripts ${status === 'added' ? 'are new' : 'changed'}`;
  if (status === 'modified' && onlyGrew && isTest(path)) return `${path}: lines were added to an existing test file`;
  if (status !== 'added' && isTest(path)) return `${path}: an existing test was ${status}`;
  if (isCheckConfig(path) || isCalled) return `${path}: a file that the checks depend on was ${status}`;
  return null;
}

const RISKY_WORDS: [Risk, RegExp][] = [
  ['data', /^(migrations?|migrate|alembic)$/],
  [
    'security',
    /^(o?auth[nz2]?|authenticat\w+|authori[sz]\w+|login|acls?|rbac|rls|permissions?|polic(y|ies)|codeowners|htaccess)$/,
  ],
];

/** The risks that paths carry by their names: migrations, authentication and access rules. */
export function risksOf(paths: string[]): Risk[] {
  const code = paths.filter((path) => !isMarkdown(path));
  const words = code.flatMap((path) =>
    path
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .split(/[^a-z0-9]+/),
  );
  const hasAccessRules = code.some((path) => /access[-_]?(control|rules?)|\.rules$/i.test(path));
  return RISKY_WORDS.filter(
    ([risk, pattern]) => words.some((word) => pattern.test(word)) || (risk === 'security' && hasAccessRules),
  ).map(([risk]) => risk);
}

export const isMarkdown = (path: string): boolean => /\.(md|markdown)$/i.test(path);

export const isLockFile = (path: string): boolean => Object.hasOwn(LOCK_FILES, posix.basename(path));

export const isDependencyFile = matchAny(({ files }) => files?.dependencies, /(\.lock|lock\.ya?ml)$/);

const isOtherSetupInput = matchAny(({ files }) => files?.setupInputs);

/** Whether a change to this path can change what setup installs. */
export const isSetupInput = (path: string): boolean =>
  MANIFESTS.includes(posix.basename(path)) || isLockFile(path) || isOtherSetupInput(path);

const NOT_SOURCE =
  /(^|\/)\.[^/]+\/|(^|\/)[^./]*$|(^|\/)\.[^/]*$|\.(md|markdown|rst|adoc|txt|json[c5]?|ya?ml|toml|xml|ini|cfg|conf|properties|csv|lock|s?css|html?|svg|png|jpe?g|gif|ico|webp|pdf|woff2?|ttf|d\.[cm]?ts)$/i;

/** A folder of this name among the source, or a Go package of this name, is code that deals with documents. */
const IN_DOCUMENTS = /^(?!(src|lib)\/)(.*\/)?(docs\/|doc\/(?!.*\.go$))/;

/** Whether a path is a program's source: not a test, a document, configuration, an asset or a type declaration. */
export const isSource = (path: string): boolean =>
  !NOT_SOURCE.test(path) && !IN_DOCUMENTS.test(path) && !isTest(path) && !isSetupInput(path) && !isCheckConfig(path);
