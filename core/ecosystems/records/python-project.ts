import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { orNull } from '../../system/errors.js';

// What a pyproject.toml says, as far as setup and checks depend on it. A part that is malformed counts as absent.

const table = <T extends z.ZodType>(value: T) => z.record(z.string(), value).catch({});
const texts = z.array(z.string()).catch([]);
const anything = table(z.unknown());

const hatchShape = z.object({
  envs: table(z.object({ dependencies: texts, 'extra-dependencies': texts, features: texts, scripts: anything })),
});

const shape = z.object({
  project: z
    .object({ dependencies: texts, 'optional-dependencies': table(texts) })
    .optional()
    .catch(undefined),
  'dependency-groups': table(z.array(z.union([z.string(), z.object({ 'include-group': z.string() })]))),
  tool: z
    .looseObject({
      uv: z.looseObject({ 'dev-dependencies': texts }).optional(),
      poetry: z
        .object({
          dependencies: anything,
          'dev-dependencies': anything,
          group: table(z.object({ optional: z.boolean().catch(false), dependencies: anything })),
        })
        .optional(),
      hatch: hatchShape.optional(),
    })
    .catch({}),
});

export type Pyproject = z.output<typeof shape>;

const parse = (text: string | null): unknown => orNull(() => parseToml(text ?? '')) ?? {};

export const readPyproject = (text: string | null): Pyproject => shape.parse(parse(text));

export const readHatchToml = (text: string | null): z.output<typeof hatchShape> => hatchShape.parse(parse(text));

/** The requirements of these dependency groups, and of the groups that they include. */
export function requirementsOf({ 'dependency-groups': groups }: Pyproject, names: string[]): string[] {
  const reached = new Set(names);
  const requirements = new Set<string>();
  for (const name of reached)
    for (const item of groups[name] ?? [])
      if (typeof item === 'string') requirements.add(item);
      else reached.add(item['include-group']);
  return [...requirements];
}
