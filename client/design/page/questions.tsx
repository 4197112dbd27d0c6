import { useState } from 'preact/hooks';
import { type Answers, MAX_FIELD_LENGTH, QUESTIONS } from '../../../workflows/schemas/design.js';
import type { ProjectState } from './project.js';
import { Uploads } from './uploads.js';

const HINTS: Answers = {
  name: 'What is it called?',
  purpose: 'What does it let someone do? One sentence is enough.',
  audience: 'Who uses it, and where?',
  tone: 'A few words, such as “warm and practical, never corporate”.',
  constraints: 'Brand colours, devices, things to avoid.',
  memorable: 'The one thing that people should tell a friend about.',
};

export function Questions({ project }: { project: ProjectState }) {
  const { view, saving, act, save } = project;
  const [answers, setAnswers] = useState(view.draft.answers);
  const keys = Object.keys(QUESTIONS) as (keyof Answers)[];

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
        {view.established && <a href="#document">Back to the document</a>}
      </div>
      <div class="sheet">
        {keys.map((key) => {
          const control = {
            id: key,
            name: key,
            value: answers[key],
            maxLength: MAX_FIELD_LENGTH,
            required: key === 'purpose',
            'aria-describedby': `${key}-hint`,
            onInput({ currentTarget: { value } }: { currentTarget: { value: string } }) {
              setAnswers((earlier) => ({ ...earlier, [key]: value }));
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
        <div class="actions">
          <span class="hint">{saving ? 'Saving …' : 'Your draft is saved.'}</span>
          <button type="submit" class="primary">
            See six directions
          </button>
        </div>
      </div>
    </form>
  );
}
