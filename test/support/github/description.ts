import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { downloadDescription } from './download.js';

// GitHub's published description of its REST API. It is read at the first request, and only the schemas that are used are
// compiled.

const FILE = downloadDescription();
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
const validators = new Map();
let description = null;

const resolve = (node) =>
  node?.$ref
    ? resolve(node.$ref.split('/').reduce((parent, name) => (name === '#' ? description : parent[name]), null))
    : node;

/** The operation for a method and a path. As in OpenAPI, a literal part of a path wins over a parameter. */
function findOperation(method, path) {
  description ??= JSON.parse(readFileSync(FILE, 'utf8'));
  const parts = path.split('/');
  const matches = (template) => {
    const wanted = template.split('/');
    return wanted.length === parts.length && wanted.every((part, at) => part.startsWith('{') || part === parts[at]);
  };
  const [template] = Object.keys(description.paths)
    .filter((each) => description.paths[each][method] && matches(each))
    .sort((a, b) => a.split('{').length - b.split('{').length);
  return template && { template, ...description.paths[template][method] };
}

/** Turns an OpenAPI 3.0 schema into JSON Schema. A field that it does not list is refused, so that none can be made up. */
function strictSchema(node, isPart = false) {
  const { nullable, properties, items, allOf, anyOf, oneOf, discriminator: _, ...rest } = resolve(node);
  const choices = anyOf ?? oneOf;
  const schema = {
    ...rest,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, strictSchema(each)])),
      additionalProperties: Boolean(rest.additionalProperties ?? isPart),
    }),
    ...(items && { items: strictSchema(items) }),
    ...(allOf && { allOf: allOf.map((each) => strictSchema(each, true)) }),
    ...(choices && { anyOf: choices.map((each) => strictSchema(each)) }),
  };
  return nullable ? { anyOf: [schema, { type: 'null' }] } : schema;
}

function faultsOf(schema, value, name) {
  const key = resolve(schema);
  if (!validators.has(key)) validators.set(key, ajv.compile(strictSchema(key)));
  const validate = validators.get(key);
  if (validate(value)) return [];
  return validate.errors.map(
    (error) => `${name}${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`,
  );
}

const PLACEHOLDERS = { integer: 1, number: 1, boolean: false, array: [], object: {} };
const FORMATS = { 'date-time': '1970-01-01T00:00:00Z', uri: 'https://example.invalid/' };

/** Adds the required fields that a value lacks, so that a route need only give those that matter to a test. */
function complete(node, given) {
  const schema = resolve(node);
  if (given === null || (given === undefined && schema.nullable)) return null;
  if (schema.allOf) return schema.allOf.reduce((value, part) => complete(part, value), given);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) {
    const tries = choices.map((choice) => complete(choice, given));
    const fitting = tries.findIndex((value, at) => faultsOf(choices[at], value, '').length === 0);
    return tries[Math.max(fitting, 0)];
  }
  const value = given ?? schema.enum?.[0] ?? PLACEHOLDERS[schema.type] ?? FORMATS[schema.format] ?? '';
  if (Array.isArray(value)) return schema.items ? value.map((item) => complete(schema.items, item)) : value;
  if (typeof value !== 'object') return value;
  const fields = Object.entries(schema.properties ?? {}).filter(
    ([name]) => value[name] !== undefined || schema.required?.includes(name),
  );
  return { ...value, ...Object.fromEntries(fields.map(([name, field]) => [name, complete(field, value[name])])) };
}

const jsonOf = (message) => resolve(message)?.content?.['application/json']?.schema;

/** What is wrong with a request's path, parameters and body. */
export function checkRequest({ method, path, query, body }) {
  const operation = findOperation(method.toLowerCase(), path);
  if (!operation) return ['no such operation is described'];
  const inPath = operation.template
    .split('/')
    .flatMap((part, at) => (part.startsWith('{') ? [[part.slice(1, -1), path.split('/')[at]]] : []));
  const given = { ...query, ...Object.fromEntries(inPath) };
  const parameters = (operation.parameters ?? []).map(resolve);
  const missing = parameters.filter(({ name, required }) => required && !(name in given));
  const wrong = Object.entries(given).flatMap(([name, text]) => {
    const { schema } = parameters.find((each) => each.name === name) ?? {};
    if (!schema) return `there is no parameter ${name}`;
    const isText = !['integer', 'boolean'].includes(resolve(schema).type) || !/^(\d+|true|false)$/.test(text);
    return faultsOf(schema, isText ? text : JSON.parse(text), name);
  });
  const schema = jsonOf(operation.requestBody);
  const inBody = schema ? faultsOf(schema, body ?? {}, 'body') : body ? ['it takes no body'] : [];
  return [...missing.map(({ name }) => `the parameter ${name} is missing`), ...wrong, ...inBody];
}

/** Any operation can fail in these ways, though few of them say so. */
const GENERAL_ERRORS = [401, 403, 404, 429, 500, 502, 503, 504];

/** Completes a reply's body, and says what is wrong with the reply. */
export function checkReply({ method, path }, { status, body }) {
  const described = findOperation(method.toLowerCase(), path)?.responses[status];
  if (!described && !GENERAL_ERRORS.includes(status)) return { body, faults: [`it never answers ${status}`] };
  const schema = described ? jsonOf(described) : description.components.schemas['basic-error'];
  if (!schema) return { body, faults: [] };
  const whole = complete(schema, body);
  return { body: whole, faults: faultsOf(schema, whole, 'reply') };
}
