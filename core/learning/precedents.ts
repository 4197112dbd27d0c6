import { normalizeQuestion } from '../../workflows/rules/questions.js';
import type { Card } from '../../workflows/schemas/card.js';
import type { BuildContext } from '../context/build-context.js';
import type { Precedent } from '../ledger/decisions.js';

export const setPrecedent = (build: BuildContext, key: string, precedent: Precedent): Promise<void> =>
  build.ledger.decisions.addPrecedent(
    build.repository.location,
    build.id,
    key,
    normalizeQuestion(precedent.question),
    build.maskIn(precedent),
  );

export async function setPrecedentFromCard(build: BuildContext, { id, matter, answer, options }: Card): Promise<void> {
  const choice = options.find((option) => option.id === answer?.option && option.id !== 'cancel')?.label;
  if (matter && choice)
    await setPrecedent(build, `card/${id}`, { question: matter, choice, reason: answer?.note ?? '', byPerson: true });
}

export const nearPrecedents = ({ ledger, repository }: BuildContext, question: string) =>
  ledger.decisions.precedents(repository.location, normalizeQuestion(question));

/** A precedent applies only if the question is the same and its choice is offered again. An evaluator weighs similar ones. */
export async function findPrecedent(build: BuildContext, question: string, options: string[]) {
  const binding = (await nearPrecedents(build, question)).filter(
    ({ isSame, choice }) => isSame && options.map(normalizeQuestion).includes(normalizeQuestion(choice)),
  );
  return binding.find(({ byPerson }) => byPerson) ?? binding[0];
}

export const describePrecedent = ({ question, choice, reason, byPerson }: Precedent): string =>
  `Asked: ${question}\n${byPerson ? 'The user' : 'An evaluator'} chose: ${choice}\n${reason}`.trim();
