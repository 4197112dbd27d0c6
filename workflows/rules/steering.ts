import type { CardDraft } from '../schemas/card.js';
import type { Status } from '../schemas/status.js';

// What a person is told when their guidance, note or flags would reach no agent.

const endsTheBuild = ({ ofPlan }: CardDraft, option: string) =>
  option === 'cancel' || option === 'reject' || (option === 'approve' && !ofPlan);

/** The reason for refusing `--check` and the like with this option, if there is one. */
export function whyNoFlags(build: string, card: CardDraft, option: string): string | undefined {
  if (!endsTheBuild(card, option)) return undefined;
  const revise = card.kind === 'approval' ? 'give them with `revise --note TEXT`, or ' : '';
  return `This answer ends the build, so new settings would not be used. To use them, ${revise}answer without them and give them to \`nightyard run --from ${build}\`.`;
}

/** Says what became of a note whose option takes none. */
export function describeUnreadNote(build: string, card: CardDraft, option: string): string {
  const instead = endsTheBuild(card, option)
    ? `as the goal of \`nightyard run --from ${build}\``
    : `to \`nightyard steer ${build}\``;
  return `Your note is kept in the build's log, but is not an instruction to any agent. To have it acted on, give it ${instead}.`;
}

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
