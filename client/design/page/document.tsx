import { COLOURS, FIELDS } from '../../../workflows/schemas/design.js';
import { AA, contrast, TEXT_PAIRS } from '../contrast.js';
import { Batch } from './batch.js';
import { Field } from './field.js';
import { answersIn, lookOf } from './look.js';
import type { ProjectState } from './project.js';
import { Sample } from './sample.js';

export function DesignDocument({ project }: { project: ProjectState }) {
  const { view } = project;
  const staged = Object.entries(view.staged).map(([field, { value }]) => [field, value]);
  const fields: Record<string, string> = { ...view.fields, ...Object.fromEntries(staged) };
  const look = lookOf(view, fields);
  const faint = look
    ? TEXT_PAIRS.filter(([ink, ground]) => contrast(look.palette[ink], look.palette[ground]) < AA)
    : [];
  const group = (pattern: RegExp) =>
    Object.keys(FIELDS)
      .filter((field) => pattern.test(field))
      .map((field) => <Field key={field} project={project} field={field} />);

  return (
    <>
      <div class="split wide">
        <div class="lead">
          <p class="step">Design context</p>
          <h1>{fields['answers.name'] || 'Untitled'}</h1>
          <p>
            {look && `${look.fonts.display.family} with ${look.fonts.text.family}. `}
            {!view.locked && <a href="#questions">Change the direction, logo or fonts</a>}
          </p>
          {look && <Sample look={look} answers={answersIn(fields)} />}
        </div>
        <div class="sheets">
          <section class="sheet">
            <h2>The product</h2>
            {group(/^answers\./)}
          </section>
          <section class="sheet">
            <h2>The palette</h2>
            <div class="paints">{group(/^cue\.palette\./)}</div>
            {faint.map(([ink, ground]) => (
              <p class="notice" key={ink + ground}>
                {COLOURS[ink]} is hard to read on {COLOURS[ground].toLowerCase()}: the contrast is under {AA} to 1.
              </p>
            ))}
          </section>
          <section class="sheet">
            <h2>The look</h2>
            {group(/^cue\.\w+$/)}
          </section>
          <section class="sheet">
            <h2>On file</h2>
            <dl>
              {view.facts.map(({ name, value, source }) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>
                    {value} <span class="hint">from {source}</span>
                  </dd>
                </div>
              ))}
            </dl>
            {Object.entries(view.documents).map(([name, text]) => (
              <details key={name}>
                <summary>{name}</summary>
                <pre>{text}</pre>
              </details>
            ))}
          </section>
        </div>
      </div>
      <Batch project={project} />
    </>
  );
}
