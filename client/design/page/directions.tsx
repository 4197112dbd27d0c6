import { useEffect, useState } from 'preact/hooks';
import { type Direction, labelOf } from '../../../workflows/schemas/design.js';
import { AA, contrast, TEXT_PAIRS } from '../contrast.js';
import { familiesOf } from './field.js';
import { fetchDirections, type ProjectState } from './project.js';
import { Sample } from './sample.js';
import { Value } from './value.js';

const CURRENT = 'current';
const SWATCHES = ['background', 'surface', 'text', 'primary', 'accent'] as const;

const isFaint = ({ palette }: Direction) =>
  TEXT_PAIRS.some(([ink, ground]) => contrast(palette[ink], palette[ground]) < AA);

export function Directions({ project: { view, act, save } }: { project: ProjectState }) {
  const { answers, round } = view.draft;
  const [directions, setDirections] = useState<Direction[]>([]);
  const [problem, setProblem] = useState('');
  const [choice, setChoice] = useState(view.draft.choice);
  const [keep, setKeep] = useState(view.draft.keep);
  const [isSending, setSending] = useState(false);
  const inDocument = view.documents['DESIGN.md'] === undefined ? '' : 'the look that DESIGN.md describes';
  const current = view.fields['cue.name'] || inDocument;
  const missing = [...new Set(Object.values(view.draft.fonts))].filter(
    (family) => family && !familiesOf(view).includes(family),
  );
  const keepable = Object.entries(view.keepable);
  // After a failure, each poll of the view brings another try.
  useEffect(() => {
    fetchDirections()
      .then(setDirections)
      .then(
        () => '',
        (error: Error) => error.message,
      )
      .then(setProblem);
  }, [JSON.stringify([answers, round, view.draft.keep, view.draft.fonts]), problem && view]);

  function toggle(field: string) {
    const next = keep.includes(field) ? keep.filter((each) => each !== field) : [...keep, field];
    setKeep(next);
    save('keep', 'draft', { keep: next });
  }

  async function submit(event: Event) {
    event.preventDefault();
    if (isSending) return;
    setSending(true);
    if (await act('submit', { direction: choice === CURRENT ? null : choice })) location.hash = 'document';
    setSending(false);
  }

  const radio = (value: string) =>
    ({
      type: 'radio',
      name: 'direction',
      required: true,
      checked: choice === value,
      onChange() {
        setChoice(value);
        save('choice', 'draft', { choice: value });
      },
    }) as const;

  return (
    <form onSubmit={submit}>
      <div class="lead">
        <p class="step">Step 2 of 2</p>
        <h1 id="choose">Choose a direction</h1>
        <p>The closest to your tone comes first. You can change every colour and note afterwards.</p>
        {missing.length > 0 && (
          <p>
            Nightyard has no file for {missing.join(' or ')}, so the samples may show another font. You can go back and
            upload it.
          </p>
        )}
      </div>
      {problem && <p class="notice bad">{problem}</p>}
      {keepable.length > 0 && (
        <fieldset class="sheet keeping">
          <legend>A new direction replaces these values. Tick those that should stay.</legend>
          {keepable.map(([field, value]) => (
            <label key={field} class={field.includes('palette') ? '' : 'long'}>
              <input type="checkbox" checked={keep.includes(field)} onChange={() => toggle(field)} />
              <span>
                <b>{labelOf(field)}</b> <Value text={value} />
              </span>
            </label>
          ))}
        </fieldset>
      )}
      <div class="directions" role="radiogroup" aria-labelledby="choose">
        {current && (
          <label class="direction keep">
            <input {...radio(CURRENT)} /> Keep {current}, as it is now
          </label>
        )}
        {directions.map((direction, index) => (
          <label class="direction" key={direction.name}>
            <Sample look={direction} answers={answers} />
            <span class="naming">
              <input {...radio(direction.name)} aria-label={direction.name} aria-describedby={`about-${index}`} />
              <strong>{direction.name}</strong>
              <span class="swatches">
                {SWATCHES.map((name) => (
                  <i key={name} title={direction.palette[name]} style={{ background: direction.palette[name] }} />
                ))}
              </span>
            </span>
            <span class="about" id={`about-${index}`}>
              <b>
                {direction.fonts.display.family} with {direction.fonts.text.family}.
              </b>{' '}
              {direction.rationale}
              {isFaint(direction) && <b class="wrong"> With the colours that stay, some text is hard to read.</b>}
            </span>
          </label>
        ))}
      </div>
      <div class="actions dock">
        <a href="#questions">Back</a>
        {round > 0 && (
          <button type="button" key="previous" onClick={() => act('draft', { round: round - 1 })}>
            Previous six
          </button>
        )}
        <button type="button" key="others" onClick={() => act('draft', { round: round + 1 })}>
          Six others
        </button>
        <button type="submit" class="primary" aria-disabled={isSending}>
          Use this direction
        </button>
      </div>
    </form>
  );
}
