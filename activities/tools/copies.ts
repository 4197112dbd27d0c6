import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { hash } from '../../core/system/hash.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { Agent } from '../../workflows/schemas/agent.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import { ensureSetupAt } from '../checks/setup.js';
import { bash, bashArguments } from './bash.js';
import { type Tool, type ToolContext, type ToolResult, tool } from './tool.js';

/** The commits that an agent compares. */
export interface Compared {
  base: string;
  /** Absent if the agent's own workspace is a throwaway copy of the change already. */
  change?: string;
  checksFrom: string | null;
}

const SIDES = ['change', 'base'] as const;
type Side = (typeof SIDES)[number];

const READY = '.git/NIGHTYARD_READY';

/** One agent's throwaway copies of a change and of its base. Many reviews need neither, so each is made on first use. */
export class Copies {
  constructor(
    private readonly own: Workspace,
    private readonly agent: Agent,
    private readonly readCompared: () => Promise<Compared>,
  ) {}

  private copyOf(side: Side): Workspace {
    const { build, name, access } = this.own;
    return new Workspace(build, workspaceNames.copyFor(name, hash(this.agent.id), side), { scratch: access.scratch });
  }

  private isReady(side: Side): boolean {
    return existsSync(join(this.copyOf(side).root, READY));
  }

  /** Where `read` looks, so that it sees what the agent's commands have written. */
  get current(): Workspace {
    return this.isReady('change') ? this.copyOf('change') : this.own;
  }

  /** Returns a copy, and a warning if its setup has just failed. */
  async open(side: Side): Promise<{ workspace: Workspace; warning?: string }> {
    const workspace = this.copyOf(side);
    if (this.isReady(side)) return { workspace };
    const { [side]: commit, checksFrom } = await this.readCompared();
    if (!commit) return { workspace: this.own };
    const failed = await ensureSetupAt(
      await new Workspace(workspace.build, workspace.name).create(commit),
      commit,
      checksFrom,
    );
    workspace.put(READY, '');
    return { workspace, ...(failed && { warning: `[the setup \`${failed.command}\` failed in this copy]` }) };
  }

  async remove(): Promise<void> {
    for (const side of SIDES) await this.copyOf(side).remove();
  }
}

async function runInCopy(side: Side, input: unknown, context: ToolContext, copies: Copies): Promise<ToolResult> {
  const { workspace, warning } = await copies.open(side);
  const result = await bash.run(input, { ...context, workspace, readOnly: false });
  return { ...result, text: [warning, result.text].filter(Boolean).join('\n') };
}

/** Two outputs of one command. The base's leaves out the lines that the change's has in the same place, so differences stand out. */
export function showBoth(inBase: string, inChange: string): string {
  if (inBase === inChange) return `[the same in the base and in the change]\n${inChange}`;
  const others = inChange.split('\n');
  const shown: (string | number)[] = [];
  for (const [index, line] of inBase.split('\n').entries()) {
    const last = shown.at(-1);
    if (line !== others[index]) shown.push(line);
    else if (typeof last === 'number') shown.splice(-1, 1, last + 1);
    else shown.push(1);
  }
  const lines = shown.map((each) => (typeof each === 'number' ? `[${count(each, 'line')} the same]` : each));
  return `[in the base]\n${lines.join('\n')}\n\n[in the change]\n${inChange}`;
}

/** What `bash` is to an agent that compares a change with its base. */
export const comparingBash = {
  description: `${bash.description} It runs in a throwaway copy of the change, of the base before it, or of both, where you may write.`,
  schema: bashArguments.extend({ copy: z.enum([...SIDES, 'both']).nullish() }),
};

/** An agent's tools, with `read` and `bash` acting on its copies. */
export function inCopies(name: string, usual: Tool, copies: Copies): Tool {
  if (name !== 'bash')
    return { ...usual, run: (input, context) => usual.run(input, { ...context, workspace: copies.current }) };
  return tool({
    ...comparingBash,
    async run({ copy, ...input }, context) {
      if (copy !== 'both') return runInCopy(copy ?? 'change', input, context, copies);
      const halved = { ...context, limit: context.limit / 2 };
      const before = await runInCopy('base', input, halved, copies);
      const after = await runInCopy('change', input, halved, copies);
      return { text: showBoth(before.text, after.text), failed: Boolean(before.failed && after.failed) };
    },
  });
}
