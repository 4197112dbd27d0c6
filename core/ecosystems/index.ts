import type { Ecosystem } from './ecosystem.js';
import { cmake } from './records/cmake.js';
import { dotnet } from './records/dotnet.js';
import { go } from './records/go.js';
import { gradle } from './records/gradle.js';
import { java } from './records/java.js';
import { make } from './records/make.js';
import { maven } from './records/maven.js';
import { node } from './records/node.js';
import { php } from './records/php.js';
import { python } from './records/python.js';
import { ruby } from './records/ruby.js';
import { rust } from './records/rust.js';

/** A project that mixes ecosystems runs their commands in this order. */
export const ECOSYSTEMS: Ecosystem[] = [node, python, go, rust, java, maven, gradle, cmake, ruby, php, dotnet, make];

/** One field of every ecosystem that has it, as one list. */
export const listAll = <T>(field: (ecosystem: Ecosystem) => T | T[] | undefined): T[] =>
  ECOSYSTEMS.flatMap((ecosystem) => field(ecosystem) ?? []);

/** One field of every ecosystem that has it, as one table. */
export const mergeAll = (field: (ecosystem: Ecosystem) => Record<string, string> | undefined): Record<string, string> =>
  Object.fromEntries(ECOSYSTEMS.flatMap((ecosystem) => Object.entries(field(ecosystem) ?? {})));

/** A test of whether a text matches `common`, or this field of any ecosystem. */
export function matchAny(field: (ecosystem: Ecosystem) => RegExp | undefined, ...common: RegExp[]) {
  const patterns = [...common, ...listAll(field)];
  return (text: string): boolean => patterns.some((pattern) => pattern.test(text));
}
