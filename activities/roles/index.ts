import { z } from 'zod';
import type { BuildContext } from '../../core/context/build-context.js';
import type { ToolSpec } from '../../core/models/conversation.js';
import type { Agent, RoleName } from '../../workflows/schemas/agent.js';
import { TOOLS } from '../tools/index.js';
import { adversary } from './adversary/role.js';
import { architect } from './architect/role.js';
import { auditor } from './auditor/role.js';
import { cleaner } from './cleaner/role.js';
import { coordinator } from './coordinator/role.js';
import { critic } from './critic/role.js';
import { evaluator } from './evaluator/role.js';
import { implementer } from './implementer/role.js';
import { intake } from './intake/role.js';
import { judge } from './judge/role.js';
import { learner } from './learner/role.js';
import { panelist } from './panelist/role.js';
import { planner } from './planner/role.js';
import { product } from './product/role.js';
import { reality } from './reality/role.js';
import { reconciler } from './reconciler/role.js';
import { researcher } from './researcher/role.js';
import { reviewer } from './reviewer/role.js';
import type { Role } from './role.js';
import { simplifier } from './simplifier/role.js';
import { triager } from './triager/role.js';
import { verifier } from './verifier/role.js';

export const ROLES: { [R in RoleName]: Role<R> } = {
  intake,
  researcher,
  product,
  architect,
  planner,
  implementer,
  evaluator,
  cleaner,
  auditor,
  critic,
  reconciler,
  reviewer,
  panelist,
  coordinator,
  verifier,
  reality,
  judge,
  learner,
  triager,
  simplifier,
  adversary,
};

/** Every request carries these, so they say only what a model needs. The limits are enforced when a call is checked. */
function leanSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema, ...lean } = z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }) {
      for (const key of ['default', 'minLength', 'maxLength', 'maxItems', 'pattern']) delete jsonSchema[key];
      const [only, ...rest] = jsonSchema.anyOf?.filter(({ type }) => type !== 'null') ?? [];
      if (only && rest.length === 0) Object.assign(jsonSchema, only, { anyOf: undefined });
    },
  });
  return lean;
}

const specs = new Map<string, ToolSpec[]>();

export async function toolSpecs(build: BuildContext, agent: Agent): Promise<ToolSpec[]> {
  const outside = (await ROLES[agent.role].externalTools?.(build, agent)) ?? [];
  return [...outside.map(({ spec }) => spec), ...ownSpecs(agent)];
}

function ownSpecs({ role, traits = [] }: Agent): ToolSpec[] {
  const { tools, result } = ROLES[role];
  const name = [role, ...traits].join();
  const made = specs.get(name) ?? [
    ...tools.map((tool) => ({
      name: tool,
      description: TOOLS[tool].description,
      parameters: leanSchema(TOOLS[tool].schema),
    })),
    {
      name: 'submit',
      description: 'Hand in your result. It ends your turn, so call it last.',
      parameters: leanSchema(result(traits)),
    },
  ];
  specs.set(name, made);
  return made;
}
