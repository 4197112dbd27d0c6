import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { isNode, parseDocument, visit as visitYaml } from 'yaml';
import { z } from 'zod';
import { messageOf } from '../../core/system/errors.js';
import { InputError } from '../errors.js';
import { didYouMean } from './nearest.js';

const MAX_DEPTH = 32;
const MAX_ALIASES = 10_000;
const MAX_SHOWN = 10;

type Path = readonly PropertyKey[];

/** Parsed data that can say where each of its parts came from. */
export interface Located {
  value: unknown;
  /** The start of a message about the part at this path. */
  where(path: Path): string;
}

const dotted = (path: Path) =>
  path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
    .join('')
    .replace(/^\./, '');

export const unlocated = (value: unknown, name: string): Located => ({
  value,
  where: (path) => [name, dotted(path)].filter(Boolean).join(': '),
});

/** Reads JSON, with comments and trailing commas, or YAML. */
export function parseData(saved: string, name: string, onNotice: (line: string) => void = () => {}): Located {
  // Text that was copied from a chat or a page may keep its Markdown fence. Its lines stay, to keep positions true.
  const text = saved.replace(/^(\s*)```\w*(\n[\s\S]*\n)```\s*$/, '$1$2');
  const place = (offset: number) => {
    const lines = text.slice(0, offset).split('\n');
    return `${name}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  };
  const looksLikeJson = /\.jsonc?$/i.test(name) || (!/\.ya?ml$/i.test(name) && /^\s*[{[/]/.test(text));
  const { value, offsetOf } = (looksLikeJson ? parseJson : parseYaml)(text, place, onNotice);
  return {
    value,
    where(path) {
      const offsets = [path, ...path.map((_, index) => path.slice(0, -index - 1))].map(offsetOf);
      return [place(offsets.find((offset) => offset !== undefined) ?? 0), dotted(path)].filter(Boolean).join(': ');
    },
  };
}

type Parser = (
  text: string,
  place: (offset: number) => string,
  onNotice: (line: string) => void,
) => { value: unknown; offsetOf(path: Path): number | undefined };

const tooDeep = (place: string) =>
  new InputError(`${place}: this is nested more than ${MAX_DEPTH} deep, which no valid file is.`);

const parseJson: Parser = (text, place) => {
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const open: Set<string>[] = [];
  const enter = (offset: number) => {
    if (open.push(new Set()) > MAX_DEPTH) throw tooDeep(place(offset));
  };
  const leave = () => void open.pop();
  const onObjectProperty = (key: string, offset: number) => {
    if (open.at(-1)?.has(key)) throw new InputError(`${place(offset)}: "${key}" is given twice. Keep one.`);
    open.at(-1)?.add(key);
  };
  const visitor = { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave };
  visit(text, { ...visitor, onObjectProperty }, options);

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, options);
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error)
      .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
      .toLowerCase();
    const hint = /^['\u2018\u201c]/.test(text.slice(errors[0].offset)) ? ' Use plain double quotes.' : '';
    throw new InputError(`${place(errors[0].offset)}: this is not valid JSON: ${cause}.${hint}`);
  }
  const keysOf = (path: Path) => path.filter((key) => typeof key !== 'symbol');
  const offsetOf = (path: Path) => tree && findNodeAtLocation(tree, keysOf(path))?.offset;
  return { value: tree ? JSON.parse(JSON.stringify(getNodeValue(tree))) : {}, offsetOf };
};

const parseYaml: Parser = (text, place, onNotice) => {
  const deep = text.search(new RegExp(`(?:[[{]\\s*|- ){${MAX_DEPTH + 1}}`));
  if (deep >= 0) throw tooDeep(place(deep));
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const [error] = document.errors;
  const hint = text.includes('\u00a0')
    ? ` There is a no-break space at ${place(text.indexOf('\u00a0'))}; use a plain one.`
    : '';
  if (error) throw new InputError(`${place(error.pos[0])}: this is not valid YAML: ${error.message}.${hint}`);
  // A comment that is meant as one has a space after its `#`. Without one, it is more likely `#12` or `#fff`.
  visitYaml(document, {
    Scalar(_, { type, range }) {
      const end = range?.[1] ?? 0;
      const cut = type === 'PLAIN' && /^([ \t]*)(#[^\s#].*)/.exec(text.slice(end, end + 200));
      if (cut)
        onNotice(
          `${place(end + (cut[1]?.length ?? 0))}: in YAML, a # after a space starts a comment, so "${cut[2]}" is left out. To keep it, put the whole value in quotes.`,
        );
    },
  });
  const offsetOf = (path: Path) => {
    const node = document.getIn(path, true);
    return isNode(node) ? node.range?.[0] : undefined;
  };
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
    if (isDeeperThan(value, MAX_DEPTH)) throw tooDeep(place(0));
    return { value, offsetOf };
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    const excessive = messageOf(cause).includes('Excessive alias');
    throw new InputError(
      `${place(0)}: ${excessive ? `its aliases expand more than ${MAX_ALIASES} times. Write the values out.` : messageOf(cause)}`,
    );
  }
};

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1));
}

/** The keys that a schema allows at a path. */
function keysAt(schema: z.core.$ZodType | undefined, path: Path): string[] {
  if (schema instanceof z.ZodPipe)
    return keysAt(schema.def.in instanceof z.ZodTransform ? schema.def.out : schema.def.in, path);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return keysAt(schema.def.innerType, path);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, path.slice(1));
  if (!(schema instanceof z.ZodObject)) return [];
  return path.length === 0 ? Object.keys(schema.shape) : keysAt(schema.shape[String(path[0])], path.slice(1));
}

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  string: 'text, in quotes',
  object: 'a set of keys and values',
  int: 'a whole number',
};

function explain(issue: z.core.$ZodIssue, schema: z.ZodType, { where }: Located): string[] {
  const at = where(issue.path);
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = keysAt(schema, issue.path);
      const hint = (key: string) => didYouMean(key, known) || ` The keys here are ${known.join(', ')}.`;
      return issue.keys.map((key) => `${where([...issue.path, key])}: unknown key.${hint(key)}`);
    }
    case 'invalid_value':
      return [
        `${at}: must be one of ${issue.values.join(', ')}.${didYouMean(String(issue.input), issue.values.map(String))}`,
      ];
    case 'invalid_type':
      if (issue.input === undefined) return [`${at}: is missing.`];
      return [`${at}: must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}.`];
    case 'too_big':
      return [`${at}: is over the limit of ${issue.maximum}.`];
    default:
      return [`${at}: ${issue.message.replace(/(?<![.?])$/, '.')}`];
  }
}

/** Checks data against a schema. Each complaint names the place, and the nearest valid form if there is one. */
export function validate<Schema extends z.ZodType>(schema: Schema, data: Located): z.output<Schema> {
  const parsed = schema.safeParse(data.value, { reportInput: true });
  if (parsed.success) return parsed.data;
  const lines = parsed.error.issues.flatMap((issue) => explain(issue, schema, data));
  const more = lines.length > MAX_SHOWN ? `\n… and ${lines.length - MAX_SHOWN} more.` : '';
  throw new InputError(lines.slice(0, MAX_SHOWN).join('\n') + more);
}
