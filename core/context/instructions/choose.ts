import { posix } from 'node:path';
import { isAllowed } from '../../../workflows/rules/allowed-paths.js';
import type { Instruction, Scope } from './load.js';

// Decides which instructions an agent is given, and when. All paths are from the repository's root.

/** Whether a scope holds a path. A glob is read as a path, so `src/**` lies in `src`, and in no folder below that. */
export function holds({ folder, globs }: Scope, path: string): boolean {
  const inside = posix.relative(`/${folder}`, `/${path}`);
  return inside.split('/')[0] !== '..' && (globs.length === 0 || isAllowed(globs, inside));
}

/** Whether an instruction is for the whole project, and so for every role. Only an agent with a task is told of skills. */
export const isShared = (instruction: Instruction, project: string): boolean =>
  !instruction.isSkill && instruction.globs.length === 0 && holds(instruction, project);

/** An instruction to send. If `sameAs` is set, the agent has its text already from that file, though for other paths. */
export type Chosen = Instruction & { sameAs?: string };

/** Leaves out of `wanted` what the agent has been `given`, and what `wanted` itself says twice. */
export function withoutRepeats(wanted: Instruction[], given: Instruction[], project: string): Chosen[] {
  const known = [...given];
  return wanted.flatMap((instruction) => {
    const { text, path, folder, globs, isSkill } = instruction;
    const same = known.filter((other) => other.text === text || other.path === path);
    known.push(instruction);
    if (!same[0]) return instruction;
    const covers = (other: Instruction) =>
      isShared(other, project) ||
      (other.globs.length === 0 ? holds(other, folder) : other.folder === folder && `${other.globs}` === `${globs}`);
    return isSkill || same.some(covers) ? [] : { ...instruction, sameAs: same[0].path };
  });
}

/** The length at which to cut the longest of some texts, so that they fit into `room` together. */
export function fairLength(lengths: number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return room;
}
