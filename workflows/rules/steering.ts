import type { Status } from '../schemas/status.js';

/** Says why guidance would be lost, or what else must happen before an agent reads it. Otherwise it returns nothing. */
export function judgeSteering({ id, state, phase, cards, cancelling }: Status): { refusal?: string; notice?: string } {
  if (cancelling || phase === 'learn')
    return {
      refusal: `The build ${id} is ending, so no agent would act on this. Once it has ended, give it as the goal of \`nightyard run --from ${id}\`.`,
    };
  const approval = cards.find(({ kind }) => kind === 'approval');
  if (phase === 'deliver' && approval)
    return {
      notice: `The guidance is stored, but the work is finished, and no agent will read it if you approve. To have the work changed, answer card ${approval.id} with revise and a note.`,
    };
  if (phase === 'deliver')
    return {
      notice: `The guidance is stored, but the build is delivering, so no agent may be left to read it. If the build ends, give it as the goal of \`nightyard run --from ${id}\`.`,
    };
  if (state === 'running') return {};
  const first = state === 'paused' ? 'resume the build' : `answer card ${cards.map((card) => card.id).join(' or ')}`;
  return { notice: `The guidance is stored. The agents will read it once you ${first}.` };
}
