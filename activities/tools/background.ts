import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { namesIn, readIfPresent, writeAtomically } from '../../core/system/files.js';
import { hash } from '../../core/system/hash.js';
import { describeLimit } from '../../core/system/limits.js';
import { Shell } from '../../core/workspace/shell.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { Agent } from '../../workflows/schemas/agent.js';
import { closeWhenUnwanted } from '../runtime/idle.js';

const REASONS = {
  submitted: 'They end when you submit.',
  ended: 'Your run had ended.',
  restarted: 'Nightyard was restarted.',
  idle: 'You were kept waiting for an hour.',
  settings: 'The settings of the sandbox changed.',
  killed: 'The shell that ran them was killed.',
};

interface Held {
  shell: Shell;
  /** The settings that its sandbox was made with. */
  settings: string;
  /** When the agent's last tool call ended. It is absent during one. */
  idleSince?: number | undefined;
  reason?: string;
  /** Settles once the shell has ended and its note is written. */
  released: Promise<void>;
}

/** This worker's open shells, by the path of their note. */
const held = new Map<string, Held>();

const sandboxSettings = ({ settings: { sandbox, allow, limits, user }, secrets }: BuildContext) =>
  hash(JSON.stringify([sandbox, allow, limits, user, secrets.variables]));

/**
 * One agent's background commands. The first in a workspace opens a shell, in which the agent's later commands run too.
 * Each shell has a note on disk that says why it ended. It begins by blaming a restart, since a worker that dies cannot
 * write one.
 */
export class Background {
  private readonly notes: string;

  constructor(
    private readonly build: BuildContext,
    agent: Agent,
  ) {
    this.notes = join(new Workspace(build, agent.workspace).folderFor(agent.id), 'shells');
  }

  private get shells(): Held[] {
    return namesIn(this.notes).flatMap((name) => held.get(join(this.notes, name)) ?? []);
  }

  get isRunning(): boolean {
    return this.shells.length > 0;
  }

  shellIn(workspace: Workspace): Shell | undefined {
    return held.get(join(this.notes, workspace.name))?.shell;
  }

  open(workspace: Workspace, readOnly: boolean): Shell {
    const note = join(this.notes, workspace.name);
    const open = held.get(note);
    if (open) return open.shell;
    mkdirSync(this.notes, { recursive: true });
    writeAtomically(note, REASONS.restarted);
    const pidFile = readOnly ? join(this.notes, '..', `${workspace.name}.json`) : workspace.writer.file;
    const shell = new Shell(workspace, { readOnly, pidFile });
    const stopWatching = closeWhenUnwanted(
      this.build,
      () => entry.idleSince,
      (reason) => close(entry, REASONS[reason]),
    );
    const released = shell.ended.then(({ passedLimit }) => {
      stopWatching();
      held.delete(note);
      writeAtomically(note, passedLimit ? describeLimit(passedLimit) : (entry.reason ?? REASONS.killed));
    });
    // The note cannot be written if the workspace has been removed, and then nobody needs it.
    const entry: Held = { shell, settings: sandboxSettings(this.build), released: released.catch(() => {}) };
    held.set(note, entry);
    return shell;
  }

  async stop(reason: 'submitted' | 'ended'): Promise<void> {
    await Promise.all(this.shells.map((entry) => close(entry, REASONS[reason])));
  }

  /** Runs a tool call. Also returns a notice for each shell that has ended without the agent's knowing. */
  async during<T>(call: () => Promise<T>): Promise<{ result: T; notices: string[] }> {
    for (const entry of this.shells) {
      if (entry.settings !== sandboxSettings(this.build)) await close(entry, REASONS.settings);
      entry.idleSince = undefined;
    }
    try {
      const earlier = this.takeNotices();
      const result = await call();
      return { result, notices: [...new Set([...earlier, ...this.takeNotices()])] };
    } finally {
      for (const entry of this.shells) entry.idleSince = Date.now();
    }
  }

  /** A file tool runs outside the sandbox, so no command may swap a folder for a link after the tool has checked its path. */
  whileSuspended<T>(work: () => Promise<T>, [first, ...rest] = this.shells): Promise<T> {
    return first ? first.shell.whileSuspended(() => this.whileSuspended(work, rest)) : work();
  }

  private takeNotices(): string[] {
    const notes = namesIn(this.notes).map((name) => join(this.notes, name));
    return notes
      .filter((note) => !held.has(note))
      .map((note) => {
        const reason = readIfPresent(note);
        rmSync(note);
        return `[Your background commands are no longer running. ${reason}]`;
      });
  }
}

async function close(entry: Held, reason: string): Promise<void> {
  entry.reason ??= reason;
  await entry.shell.close();
  await entry.released;
}
