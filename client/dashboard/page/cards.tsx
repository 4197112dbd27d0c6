import { useRef, useState } from 'preact/hooks';
import type { CardStatus, OptionStatus, Status } from '../../../workflows/schemas/status.js';
import { findRevisable, nameOption, useAnswer } from './answer.js';
import { type Comment, nameLine } from './comments.js';
import { fieldOf, writeDraft } from './drafts.js';
import { Evidence } from './evidence.js';
import { capital, count, describeSpend, firstLine, span } from './format.js';
import { CancelButton, ConfirmButton, Outcome } from './parts.js';
import { linkTo } from './route.js';
import { BranchDiff } from './tabs/changes.js';

const TRANSCRIPT = ['transcripts', 'Read the transcript'] as const;

/** Where to look before answering. */
const LINKS: Partial<Record<CardStatus['kind'], (readonly [tab: string, words: string])[]>> = {
  approval: [['report', 'Read the report']],
  dispute: [
    ['reviews', 'Read both sides'],
    ['changes', 'See the change'],
  ],
};

/** What a card shows of its build. `about` is a line under its question. */
export type Asker = Pick<Status, 'id' | 'goal' | 'cards'> & {
  phase?: Status['phase'];
  budget: { capUsd: number; spentUsd: number; unconfirmedUsd?: number };
  about?: string;
};

type CardProps = { status: Asker; card: CardStatus };

function Question({ status, card, named }: CardProps & { named: boolean }) {
  const left = Date.parse(card.expiresAt) - Date.now();
  return (
    <div>
      <header>
        <h2>
          {card.isQuestion ? 'Question' : capital(card.kind)}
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
      {card.evidence && (
        <Evidence
          evidence={card.evidence}
          cost={describeSpend(status.budget)}
          isOfWork={card === findRevisable(status)}
        />
      )}
      <p class="row">
        {(LINKS[card.kind] ?? (card.task ? [TRANSCRIPT] : [])).map(([tab, words]) => (
          <a key={tab} href={linkTo(status.id, tab, card.task ?? '')}>
            {words}
          </a>
        ))}
        {card.kind === 'blocked' && !card.isQuestion && (
          <small>
            To bring a new key, model or PATH, answer from a shell:{' '}
            <code>
              nightyard answer {status.id} {card.id} retry
            </code>
          </small>
        )}
      </p>
    </div>
  );
}

/** Lists every comment, since its line may be in a folded file or in the diff of one task. */
const Comments = ({ comments }: { comments: Comment[] }) => (
  <details class="comments">
    <summary>“Revise” also sends your {count(comments.length, 'comment')}</summary>
    <ul>
      {comments.map(({ key, anchor, text }) => (
        <li key={key}>
          <p class="verbatim">
            <small>On {nameLine(anchor)}:</small> {text}
          </p>
          <button
            type="button"
            aria-label={`Delete the comment on ${nameLine(anchor)}`}
            onClick={() => writeDraft(key, '')}
          >
            Delete
          </button>
        </li>
      ))}
    </ul>
  </details>
);

function AnswerForm({ status, card }: CardProps) {
  const { action, isClosed, note, cap, comments, takers, accepts, answer } = useAnswer(
    status.id,
    card,
    card === findRevisable(status),
  );
  const [suggestedCap] = useState(`${status.budget.capUsd * 2}`);
  const form = useRef<HTMLFormElement>(null);
  const raise = card.options.find(({ needs }) => needs === 'budgetUsd');
  const [onlyTaker] = takers.length === 1 ? takers : [];

  async function choose(option: OptionStatus) {
    const budgetUsd = option === raise ? Number(cap.text || suggestedCap) : undefined;
    if (Number.isNaN(budgetUsd)) return action.refuse('Give the new cap as a number of dollars, such as 12.50.');
    if (!(await answer(option, budgetUsd)))
      return form.current?.querySelector<HTMLElement>(option === raise ? 'input' : 'textarea')?.focus();
    // The card is about to go, and would take the focus with it.
    if (form.current?.contains(document.activeElement)) form.current.closest('main')?.focus({ preventScroll: true });
  }

  function submit(event: Event) {
    event.preventDefault();
    const option = raise ?? onlyTaker;
    if (option) void choose(option);
    else action.refuse('Choose the option that your note goes with.');
  }

  function showOption(option: OptionStatus, index: number) {
    const name = nameOption(card, option);
    const words = (
      <>
        {name} {name !== option.label && <small>{option.label}</small>}
      </>
    );
    const asking = { mayAsk: () => !isClosed && accepts(option), onConfirm: () => choose(option), children: words };
    if (option.id === 'cancel') return <CancelButton key={option.id} build={status.id} {...asking} />;
    if (option.confirm)
      return (
        <ConfirmButton
          key={option.id}
          question={`${name} ${option.id === 'skip' ? 'this task' : 'this work'}?`}
          effect={option.confirm}
          yes={`Yes, ${option.id} it`}
          {...asking}
        />
      );
    const isUsual = onlyTaker && (note.text.trim() || comments.length > 0) ? option === onlyTaker : index === 0;
    return (
      <button
        key={option.id}
        type="button"
        class={isUsual && card.kind !== 'decision' ? 'primary' : ''}
        aria-disabled={isClosed}
        // The second half of a double click could land on the card that has moved up into this one's place.
        onClick={({ detail }) => detail < 2 && choose(option)}
      >
        {words}
      </button>
    );
  }

  const noteLabel = onlyTaker
    ? `Note for “${nameOption(card, onlyTaker)}”${onlyTaker.note === 'optional' ? ', if you have one' : ''}`
    : 'Note, if you have one';
  return (
    <form ref={form} onSubmit={submit} aria-busy={action.busy} noValidate>
      {takers.length > 0 && (
        <label class="field">
          {card.isQuestion ? 'Your answer' : noteLabel}
          <textarea rows={1} {...fieldOf(note)} />
        </label>
      )}
      {comments.length > 0 && <Comments comments={comments} />}
      {raise && (
        <label class="field">
          New cap, in dollars. If you leave it empty, the cap doubles
          <input inputMode="decimal" placeholder={suggestedCap} {...fieldOf(cap)} />
        </label>
      )}
      <div class="options">{card.options.map(showOption)}</div>
      <Outcome action={action} />
    </form>
  );
}

function Card({ status, card, named }: CardProps & { named: boolean }) {
  const [showsDiff, setShowsDiff] = useState(false);
  return (
    <article class="card" aria-label={`Card ${card.id} of ${status.id}`}>
      <Question status={status} card={card} named={named} />
      <AnswerForm status={status} card={card} />
      {card === findRevisable(status) && (
        <details class="in-place" onToggle={({ currentTarget }) => setShowsDiff(currentTarget.open)}>
          <summary>See the change</summary>
          {showsDiff && <BranchDiff build={status.id} card={card} />}
        </details>
      )}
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
