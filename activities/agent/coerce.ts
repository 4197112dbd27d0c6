import { orNull } from '../../core/system/errors.js';

/** The part of a JSON Schema that says what types a value may have. */
export interface Shape {
  type?: string | string[];
  anyOf?: Shape[] | undefined;
  oneOf?: Shape[];
  properties?: Record<string, Shape>;
  items?: Shape;
}

const optionsOf = (shape: Shape): Shape[] => (shape.anyOf ?? shape.oneOf)?.flatMap(optionsOf) ?? [shape];

const typeOf = (value: unknown) => (Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value);

const allows = ({ type }: Shape, value: unknown) =>
  type === undefined || [type].flat().some((each) => (each === 'integer' ? 'number' : each) === typeOf(value));

/**
 * Many servers and small models send every argument as a string, such as "5" or "[\"a.js\"]". Where the schema allows no
 * string, and the string is the JSON of something that it does allow, that is what was meant. All else stays as it is.
 */
export function coerce(given: unknown, shape: Shape | undefined): unknown {
  if (!shape) return given;
  const options = optionsOf(shape);
  let value = given;
  if (typeof given === 'string' && !options.some((option) => allows(option, given))) {
    const text = /^\s*(true|false|null)\s*$/i.test(given) ? given.toLowerCase() : given;
    const parsed = orNull(() => ({ value: JSON.parse(text) as unknown }));
    if (parsed && (parsed.value === null || options.some((option) => allows(option, parsed.value))))
      value = parsed.value;
  }
  const [only, another] = options.filter((option) => allows(option, value));
  if (!only || another || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => coerce(item, only.items));
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [name, coerce(inner, only.properties?.[name])]),
  );
}
