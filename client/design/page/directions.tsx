import { useEffect, useState } from 'preact/hooks';
import type { Direction } from '../../../workflows/schemas/design.js';
import { fetchDirections, type ProjectState } from './project.js';
import { Sample } from './sample.js';

const CURRENT = 'current';
const SWATCHES = ['background', 'surface', 'text', 'primary', 'accent'] as const;

export function Directions({ project: { view, act } }: { project: ProjectState }) {
  const { answers, round } = view.draft;
  const [directions, setDirections] = useState<Direction[]>([]);
  const [problem, setProblem] = useState('');
  const [choice, setChoice] = useState('');
  const [isSending, setSending] = useState(false);
  const current = view.fields['cue.name'];
  useEffect(() => {
    setChoice('');
    fetchDirections().then(setDirections, (error: Error) => setProblem(error.message));
  }, [round]);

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
      onChange: () => setChoice(value),
    }) as const;

  return (
    <form onSubmit={submit}>
      <div class="lead">
        <p class="step">Step 2 of 2</p>
        <h1 id="choose">Choose a direction</h1>
        <p>The closest to your tone comes first. You can change every colour and note afterwards.</p>
      </div>
      {problem && <p class="notice bad">{problem}</p>}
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
            </span>
          </label>
        ))}
      </div>
      <div class="actions dock">
        <a href="#questions">Back</a>
        <button type="button" onClick={() => act('draft', { round: round + 1 })}>
          Six others
        </button>
        <button type="submit" class="primary" aria-disabled={isSending}>
          Use this direction
        </button>
      </div>
    </form>
  );
}
