import { isDeepStrictEqual } from 'node:util';
import { listAll } from '../index.js';
import { table, toList } from './job.js';

export type MatrixEntry = Record<string, unknown>;

/** Runs a program of the user's, and returns what it printed. That is nothing if the program is missing. */
export type AskToolchain = (command: string[]) => Promise<string>;

const MAX_COMBINATIONS = 1000;

export function combine(axes: MatrixEntry): MatrixEntry[] {
  let entries: MatrixEntry[] = [{}];
  for (const [key, values] of Object.entries(axes)) {
    const choices = toList(values).slice(0, 100);
    entries = entries
      .flatMap((entry) => choices.map((value) => ({ ...entry, [key]: value })))
      .slice(0, MAX_COMBINATIONS);
  }
  return entries;
}

/** The entries of a matrix of GitHub's. */
export function expandMatrix({ include, exclude, ...axes }: MatrixEntry): MatrixEntry[] {
  const tables = (list: unknown) =>
    toList(list)
      .slice(0, 256)
      .map((each) => table.parse(each));
  const agrees = (entry: MatrixEntry, other: MatrixEntry, keys: string[]) =>
    keys.every((key) => isDeepStrictEqual(entry[key], other[key]));
  const excluded = tables(exclude);
  const entries = (Object.keys(axes).length > 0 ? combine(axes) : []).filter(
    (entry) => !excluded.some((each) => agrees(entry, each, Object.keys(each))),
  );
  const added = tables(include).filter((extra) => {
    const shared = Object.keys(extra).filter((key) => key in axes);
    const extended = entries.filter((entry) => agrees(entry, extra, shared));
    for (const entry of extended) Object.assign(entry, extra);
    return extended.length === 0;
  });
  return entries.length + added.length > 0 ? [...entries, ...added] : [{}];
}

/** Matches a machine or a target that is not Linux on the usual processor. */
export const isOtherSystem = (text: string): boolean =>
  /windows|\bwin(32|64)?\b|mac-?os|osx|darwin|bsd\b|solaris|android|\bios\b|mingw|msvc/i.test(text);

const UNSTABLE = /nightly|beta|alpha|canary|\b(dev|rc|ea|tip|head|next|pre)\b|pypy|graal|^3\.\d+t$/i;
const UNUSUAL =
  /valgrind|saniti[sz]|\b[atm]san\b|ubsan|clang|musl|wasm|arm|aarch|i[36]86|\b(x86|386)\b|s390|ppc|riscv|mips|cross|minim|lowest|oldest|msrv|pinned|legacy/i;

const numbersOf = (version: string) => /\d+(\.\d+)*/.exec(version)?.[0].split('.') ?? [];

export interface RankedEntry {
  /** The entry as CI has it, which conditions see. */
  entry: MatrixEntry;
  /** The entry with the versions that are at hand, which commands see. */
  local: MatrixEntry;
  distance: number;
}

/** The entries that can run here, the most suitable first. */
export async function rankEntries(entries: MatrixEntry[], ask: AskToolchain): Promise<RankedEntry[]> {
  const toolchains = listAll(({ ci }) => ci?.toolchain);
  const rate = async (entry: MatrixEntry): Promise<RankedEntry> => {
    const choice = { entry, local: { ...entry }, distance: 0 };
    for (const [key, value] of Object.entries(entry)) {
      const text = typeof value === 'object' ? JSON.stringify(value) : String(value);
      if (UNSTABLE.test(text) || (value === true && UNSTABLE.test(key))) choice.distance += 100;
      if (UNUSUAL.test(value === true ? key : text) || (typeof value === 'string' && isOtherSystem(value)))
        choice.distance += 10;
      const toolchain = toolchains.find(({ matrixKey }) => matrixKey.test(key));
      if (!toolchain || !/^v?\d/.test(text)) continue;
      const [wanted, atHand] = [numbersOf(text).slice(0, 2), numbersOf(await ask(toolchain.version))];
      if (wanted.every((number, index) => number === atHand[index])) continue;
      // Of versions that are not at hand, the newest needs the fewest workarounds.
      choice.distance += 1 + 1 / (1 + Number(wanted[0]) + Number(wanted[1] ?? 0) / 1000);
      if (atHand.length > 0) choice.local[key] = atHand.slice(0, wanted.length).join('.');
    }
    return choice;
  };
  const choices = (await Promise.all(entries.map(rate))).sort((a, b) => a.distance - b.distance);
  // An unusual entry is used only if there is no other.
  return choices.filter(({ distance }, index) => index === 0 || distance < (choices[0]?.distance ?? 0) + 8);
}

/** More entries than this are not read. */
export const MAX_ENTRIES = 20;
