import type { RoleName } from '../../workflows/schemas/agent.js';
import type { ModelSettings, Settings } from '../config/settings.js';
import { takesEffort } from './providers.js';

/** Roles whose few calls decide much think hardest. Roles that sort or condense what they are given think least. */
export const ROLE_EFFORTS = {
  intake: 'medium',
  setup: 'low',
  researcher: 'low',
  product: 'medium',
  architect: 'high',
  planner: 'high',
  implementer: 'medium',
  evaluator: 'medium',
  cleaner: 'low',
  auditor: 'high',
  critic: 'medium',
  reconciler: 'low',
  reviewer: 'medium',
  panelist: 'high',
  coordinator: 'high',
  verifier: 'medium',
  reality: 'medium',
  judge: 'high',
  learner: 'low',
  triager: 'low',
  simplifier: 'medium',
  adversary: 'high',
  summarizer: 'low',
} satisfies Record<RoleName | 'summarizer', 'low' | 'medium' | 'high'>;

/**
 * A model's settings with the reasoning effort of one role. A user who sets an effort for a model thereby says that it
 * takes one. The effort `default` sends none.
 */
export function withEffort(
  { reasoningEffort: ofModel, ...model }: ModelSettings,
  role: keyof typeof ROLE_EFFORTS,
  ofRoles: Settings['roleEfforts'] = {},
): ModelSettings {
  const takesOne = takesEffort(model.model) || (ofModel !== undefined && ofModel !== 'default');
  const reasoningEffort = ofRoles[role] ?? ofModel ?? ROLE_EFFORTS[role];
  return takesOne && reasoningEffort !== 'default' ? { ...model, reasoningEffort } : model;
}
