import { useRef, useState } from 'preact/hooks';
import type { CardOption } from '../../../workflows/schemas/card.js';
import type { CardStatus, Status } from '../../../workflows/schemas/status.js';
import { capital, firstLine, span } from './format.js';
import { useAction } from './live.js';
import { CancelButton, ErrorNotice } from './parts.js';
import { linkTo, pathOf } from './route.js';

/** Where to look before answering. */
const EVIDENCE: Partial<Record<CardStatus['kind'], [tab: string, words: string][]>> = {
  approval: [
    ['changes', 'See the change'],
    ['report', 'Read the report'],
  ],
  dispute: [
    ['reviews', 'Read both sides'],
    ['changes', 'See the change'],
  ],
  stuck: [['transcripts', 'Read the transcript']],
};

const OptionLabel = ({ option: { id, label } }: { option: CardOption }) =>
  id.startsWith('option-') ? (
    label
  ) : (
    <>
      {capital(id)} <small>{label}</small>
    </>
  );

/** What a card shows of its build. `about` is a line under its question. */
type Asker = Pick<Status, 'id' | 'goal' | 'cards'> & { budget: { capUsd: number }; about?: string };

function Card({ status, card, named }: { status: Asker; card: CardStatus; named: boolean }) {
  const { busy, refusal, send } = useAction();
  const [isAnswered, setAnswered] = useState(false);
  const [suggestedCap] = useState(status.budget.capUsd * 2);
  const article = useRef<HTMLElement>(null);
  const note = useRef<HTMLTextAreaElement>(null);
  const cap = useRef<HTMLInputElement>(null);
  const needing = (field: CardOption['needs']) => card.options.find(({ needs }) => needs === field);
  const left = Date.parse(card.expiresAt) - Date.now();

  async function answer({ id: option, needs }: CardOption) {
    if (busy || isAnswered) return;
    const budgetUsd = needs === 'budgetUsd' && cap.current?.value ? cap.current.valueAsNumber : undefined;
    const body = { option, note: note.current?.value, budgetUsd };
    if (!(await send(pathOf(status.id, 'cards', card.id), body)))
      return needs && (needs === 'note' ? note : cap).current?.focus();
    setAnswered(true);
    // The card is about to go, and would take the focus with it.
    if (article.current?.contains(document.activeElement))
      article.current.closest('main')?.focus({ preventScroll: true });
  }

  return (
    <article class="card" ref={article} aria-label={`Card ${card.id} of ${status.id}`} aria-busy={busy}>
      <div>
        <header>
          <h2>
            {capital(card.kind)}
            {card.task && ` · ${card.task}`}
          </h2>
          <small>{left > 0 ? `waits ${span(left)} more` : 'expired, and can still be answered'}</small>
        </header>
        {named && (
          <a class="whose" href={linkTo(status.id)}>
            {firstLine(status.goal, 100)}
          </a>
        )}
        <p class="verbatim">{card.question}</p>
        {status.about && <b>{status.about}</b>}
        <p class="row">
          {EVIDENCE[card.kind]?.map(([tab, words]) => (
            <a key={tab} href={linkTo(status.id, tab, card.task ?? '')}>
              {words}
            </a>
          ))}
          {card.kind === 'blocked' && (
            <small>
              To bring a new key, model or PATH, answer from a shell:{' '}
              <code>
                nightyard answer {status.id} {card.id} retry
              </code>
            </small>
          )}
        </p>
      </div>
      <div>
        {(needing('note') || !['budget', 'stuck'].includes(card.kind)) && (
          <label class="field">
            {needing('note') ? `Note, needed to ${needing('note')?.id}` : 'Note, if you have one'}
            <textarea ref={note} rows={1} />
          </label>
        )}
        {needing('budgetUsd') && (
          <label class="field">
            New cap, in dollars
            <input ref={cap} type="number" step="any" min={0} defaultValue={suggestedCap} />
          </label>
        )}
        <ErrorNotice text={refusal} />
        <div class="options">
          {card.options.map((option, index) =>
            option.id === 'cancel' ? (
              <CancelButton key={option.id} build={status.id} onConfirm={() => answer(option)}>
                <OptionLabel option={option} />
              </CancelButton>
            ) : (
              <button
                key={option.id}
                type="button"
                class={index === 0 && card.kind !== 'decision' ? 'primary' : ''}
                aria-disabled={busy || isAnswered}
                // The second half of a double click could land on the card that has moved up into this one's place.
                onClick={({ detail }) => detail < 2 && answer(option)}
              >
                <OptionLabel option={option} />
              </button>
            ),
          )}
        </div>
      </div>
    </article>
  );
}

/** Cards keep the order in which they appeared, so that a new one never moves a button under the pointer. */
export function Cards({ builds, named = false }: { builds: Asker[]; named?: boolean }) {
  const order = useRef<string[]>([]).current;
  const cards = builds.flatMap((status) =>
    status.cards.map((card) => ({ key: `${status.id}/${card.id}`, status, card })),
  );
  order.push(...cards.map(({ key }) => key).filter((key) => !order.includes(key)));
  return (
    <div class="cards">
      {cards
        .sort((a, b) => order.indexOf(a.key) - order.indexOf(b.key))
        .map(({ key, status, card }) => (
          <Card key={key} status={status} card={card} named={named} />
        ))}
    </div>
  );
}
