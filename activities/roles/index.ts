import { z } from 'zod';
import type { BuildContext } from '../../core/context/build-context.js';
import type { ToolSpec } from '../../core/models/conversation.js';
import type { Agent, RoleName } from '../../workflows/schemas/agent.js';
import { comparingBash } from '../tools/copies.js';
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
import { setup } from './setup/role.js';
import { simplifier } from './simplifier/role.js';
import { triager } from './triager/role.js';
import { verifier } from './verifier/role.js';

export const ROLES: { [R in RoleName]: Role<R> } = {
  intake,
  setup,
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

export const roleOf = ({ role }: Agent) => ROLES[role] as Role<RoleName>;

/** Every request carries these, so they say only what a model needs. The limits are enforced when a call is checked. */
function specOf(name: string, description: string, schema: z.ZodType): ToolSpec {
  const { $schema, ...parameters } = z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }) {
      for (const key of ['default', 'minLength', 'maxLength', 'maxItems', 'pattern']) delete jsonSchema[key];
      const [only, ...rest] = jsonSchema.anyOf?.filter(({ type }) => type !== 'null') ?? [];
      if (only && rest.length === 0) Object.assign(jsonSchema, only, { anyOf: undefined });
    },
  });
  return { name, description, parameters };
}

/** The tools of each role and set of traits, kept because converting schemas on every turn is slow. */
const ownSpecs = new Map<string, ToolSpec[]>();

export async function toolSpecs(build: BuildContext, agent: Agent): Promise<ToolSpec[]> {
  const { role, traits = [] } = agent;
  const { tools, result, externalTools, compares } = ROLES[role];
  const key = [role, ...traits].join();
  const own = ownSpecs.get(key) ?? [
    ...tools.map((name) => {
      const { description, schema } = compares && name === 'bash' ? comparingBash : TOOLS[name];
      return specOf(name, description, schema);
    }),
    specOf('submit', 'Hand in your result. It ends your turn, so call it last.', result(traits)),
  ];
  ownSpecs.set(key, own);
  const external = (await externalTools?.(build, agent)) ?? [];
  return [...external.map(({ spec }) => spec), ...own];
}
