import { useState } from 'preact/hooks';
import {
  type Answers,
  FACES,
  FIELDS,
  familyField,
  MAX_FIELD_LENGTH,
  QUESTIONS,
} from '../../../workflows/schemas/design.js';
import { familiesOf, Options } from './field.js';
import type { ProjectState } from './project.js';
import { Import } from './transfer.js';
import { Uploads } from './uploads.js';

const HINTS: Answers = {
  name: 'What is it called?',
  purpose: 'What does it let someone do? One sentence is enough.',
  audience: 'Who uses it, and where?',
  tone: 'A few words, such as “warm and practical, never corporate”.',
  constraints: 'Devices, things to avoid, and brand colours such as #0a7d3b.',
  memorable: 'The one thing that people should tell a friend about.',
};

export function Questions({ project }: { project: ProjectState }) {
  const { view, saving, isUnsaved, act, save } = project;
  // Once an answer is saved, the draft's is shown, since another tab may change it.
  const [typed, setTyped] = useState<Partial<Answers>>({});
  const keys = Object.keys(QUESTIONS) as (keyof Answers)[];

  const documents = view.established ? '' : Object.keys(view.documents).join(' and ');

  async function discard() {
    if (confirm('Discard the answers and uploads of this draft?') && (await act('discard-draft'))) location.reload();
  }

  async function next(event: Event) {
    event.preventDefault();
    if (await act('draft')) location.hash = 'direction';
  }

  return (
    <form class="split" onSubmit={next}>
      <div class="lead">
        <p class="step">Step 1 of 2</p>
        <h1>What are you making?</h1>
        <p>
          Your answers shape six design directions. The one you choose goes to every agent that builds this project's
          interface.
        </p>
        {documents && (
          <p class="notice">
            This project has its own {documents}, so the interview starts from what is written there. You will see any
            change as a diff before it is written.
          </p>
        )}
        {!view.established &&
          Object.entries(view.documents).map(([name, text]) => (
            <details key={name}>
              <summary>{name}</summary>
              {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
              <pre tabIndex={0}>{text}</pre>
            </details>
          ))}
        {view.established && <a href="#document">Back to the document</a>}
      </div>
      <div class="sheet">
        {keys.map((key) => {
          const control = {
            id: key,
            name: key,
            value: (isUnsaved(key) ? typed[key] : undefined) ?? view.draft.answers[key],
            maxLength: MAX_FIELD_LENGTH,
            required: key === 'purpose',
            'aria-describedby': `${key}-hint`,
            onInput({ currentTarget: { value } }: { currentTarget: { value: string } }) {
              setTyped((earlier) => ({ ...earlier, [key]: value }));
              save(key, 'draft', { answers: { [key]: value } });
            },
          };
          return (
            <div class="field" key={key}>
              <label for={key}>{QUESTIONS[key]}</label>
              <p class="hint" id={`${key}-hint`}>
                {HINTS[key]}
              </p>
              {key === 'name' ? <input {...control} /> : <textarea rows={2} {...control} />}
            </div>
          );
        })}
        <Uploads project={project} />
        <div class="pair">
          {FACES.map((face) => (
            <div class="field" key={face}>
              <label for={face}>{FIELDS[familyField(face)]}</label>
              <select
                id={face}
                value={view.draft.fonts[face]}
                onInput={({ currentTarget: { value } }) => act('draft', { fonts: { [face]: value } })}
              >
                <Options values={familiesOf(view)} value={view.draft.fonts[face]} empty="Let the direction choose" />
              </select>
            </div>
          ))}
        </div>
        <div class="actions">
          <span class="hint">{saving ? 'Saving …' : 'Your draft is saved.'}</span>
          {view.unsent && (
            <button type="button" onClick={discard}>
              Discard the draft
            </button>
          )}
          <button type="submit" class="primary">
            See six directions
          </button>
        </div>
        {!view.established && (
          <details class="aside">
            <summary>Or copy the design of another project</summary>
            <Import project={project} />
          </details>
        )}
      </div>
    </form>
  );
}
