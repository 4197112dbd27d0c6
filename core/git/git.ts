import { existsSync } from 'node:fs';
import { simpleGit } from 'simple-git';
import { BlockedError } from '../system/errors.js';
import { withTimeout } from '../system/timeout.js';
import { describeMissing } from './missing.js';

export interface GitOptions {
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  config?: Record<string, string>;
  input?: string | Buffer;
  signal?: AbortSignal | undefined;
  timeoutMs?: number | undefined;
  /** Leaves the repository's hook setting as it is. Only for commands that read it. */
  seeHooks?: boolean;
  /** Starts git in place of this process. A worker passes its launcher. */
  runner?: GitRunner | undefined;
}

export type GitRunner = (args: string[], options: GitOptions) => Promise<GitResult>;

export interface GitResult {
  ok: boolean;
  stdout: string;
  /** `stdout` as it came, which need not be UTF-8. */
  bytes: Buffer;
  stderr: string;
}

export class GitError extends Error {
  override readonly name = 'GitError';
}

const DEFAULT_TIMEOUT_MS = 60 * 60_000;
const FAILED: GitResult = { ok: false, stdout: '', bytes: Buffer.alloc(0), stderr: '' };

// Outside the sandbox, git must start nothing that a repository's content could choose, and never wait for a person.
const GUARDS = { 'core.fsmonitor': 'false', 'gc.auto': '0', 'maintenance.auto': 'false', 'submodule.recurse': 'false' };
// Nor may a read change the user's repository, as it would by refreshing the index or by filling in a partial clone.
const QUIET = { GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', LC_ALL: 'C' };

/** Runs git on the host. A non-zero exit is a result; a timeout is one too. */
export async function tryGit(args: string[], { runner, ...options }: GitOptions): Promise<GitResult> {
  if (!existsSync(options.cwd)) throw new BlockedError(describeMissing(options.cwd));
  if (runner) return runner(args, options);
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  signal?.throwIfAborted();
  const result = await withTimeout(timeoutMs, signal, (stop) => runUntil(stop, args, options));
  signal?.throwIfAborted();
  return result ?? { ...FAILED, stderr: `no answer in ${timeoutMs / 1000} s` };
}

/** Runs git, and returns null if the signal stops it first. */
async function runUntil(stop: AbortSignal, args: string[], options: GitOptions): Promise<GitResult | null> {
  const { cwd, input } = options;
  const config = { ...GUARDS, ...(options.seeHooks ? {} : { 'core.hooksPath': '/dev/null' }), ...options.config };
  const env = { ...options.env, ...QUIET };
  let result = FAILED;
  const git = simpleGit({
    baseDir: cwd,
    abort: stop,
    // By default it stops reading 50 ms after git exits, which can cut a long output short.
    completion: { onClose: true, onExit: false },
    config: Object.entries(config).map(([key, value]) => `${key}=${value}`),
    allowConfig: [
      ...Object.keys(config),
      ...(args[0] === 'config' ? args.slice(1) : []),
      ...Object.entries(env).flatMap(([name, key]) => (name.startsWith('GIT_CONFIG_KEY_') ? key : [])),
    ],
    allowEnvironment: Object.keys(env),
    ...(input !== undefined && { input: () => input }),
    // By itself simple-git takes a failure with nothing on stderr for a success, so the exit code is read here.
    errors(error, { exitCode, stdOut, stdErr }) {
      const stderr = Buffer.concat(stdErr).toString().trim() || (error instanceof Error ? error.message : '');
      const bytes = Buffer.concat(stdOut);
      result = { ok: exitCode === 0 && !error, stdout: bytes.toString(), bytes, stderr };
      return undefined;
    },
  });
  // simple-git waits 50 ms for late output after a command that prints nothing, though the pipes have closed by then.
  git.outputHandler((_, stdout) => queueMicrotask(() => stdout.emit('data', Buffer.alloc(0))));
  try {
    await git.env(env).raw(args);
  } catch (error) {
    if (!stop.aborted) throw error;
  }
  return stop.aborted ? null : result;
}

/** Runs git on the host, and returns its output as it is. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  const { ok, stdout, stderr } = await tryGit(args, options);
  if (!ok) throw new GitError(`git ${args[0]} failed: ${stderr}`);
  return stdout;
}

export const splitNul = (output: string): string[] => output.split('\0').filter(Boolean);
