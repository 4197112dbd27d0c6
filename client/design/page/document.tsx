import { COLOURS, FIELDS, kindOf } from '../../../workflows/schemas/design.js';
import { AA, contrast, TEXT_PAIRS } from '../contrast.js';
import { Batch } from './batch.js';
import { Disagreements } from './disagreements.js';
import { Field } from './field.js';
import { answersIn, lookOf } from './look.js';
import type { ProjectState } from './project.js';
import { Proposed, Written } from './revision.js';
import { Sample } from './sample.js';
import { Transfer } from './transfer.js';
import { Uploads } from './uploads.js';

export function DesignDocument({ project }: { project: ProjectState }) {
  const { view } = project;
  const staged = Object.entries(view.staged).map(([field, { value }]) => [field, value]);
  const fields: Record<string, string> = { ...view.fields, ...Object.fromEntries(staged) };
  const look = lookOf(view, fields);
  const isSet = (role: string) => fields[`cue.palette.${role}`];
  const faint = look
    ? TEXT_PAIRS.filter(
        ([ink, ground]) => isSet(ink) && isSet(ground) && contrast(look.palette[ink], look.palette[ground]) < AA,
      )
    : [];
  const requests = Object.entries(view.owedEdits).filter(([field]) => kindOf(field) === 'request');
  const group = (pattern: RegExp) =>
    Object.keys(FIELDS)
      .filter((field) => pattern.test(field))
      .map((field) => <Field key={field} project={project} field={field} />);

  return (
    <>
      {view.proposed && !view.locked && <Proposed revision={view.proposed} outcome={view.batch?.outcome ?? ''} />}
      <Disagreements project={project} />
      <div class="split wide">
        <div class="lead">
          <p class="step">Design context</p>
          <h1>{fields['answers.name'] || 'Untitled'}</h1>
          <p>
            {look && `${look.fonts.display.family} with ${look.fonts.text.family}. `}
            {!view.locked && (
              <a href="#questions">{view.unsent ? 'Continue the unfinished interview' : 'Choose another direction'}</a>
            )}
          </p>
          {look && <Sample look={look} answers={answersIn(fields)} />}
          {look && Object.keys(COLOURS).some((role) => !isSet(role)) && (
            <p class="hint">The sample has greys for the colours that are not set.</p>
          )}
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
            <h2>Fonts and logo</h2>
            <div class="pair">{group(/^cue\.(fonts|logo)/)}</div>
            <Uploads project={project} />
            {view.media.some(({ waiting }) => waiting) && (
              <p class="hint owed">To use an upload, choose it above, and apply.</p>
            )}
          </section>
          <section class="sheet">
            <h2>The look</h2>
            {group(/^cue\.(?!logo)\w+$/)}
          </section>
          <section class="sheet">
            <h2>Anything else</h2>
            <Field
              project={project}
              field="request"
              hint="Ask for a change to the documents in your own words, such as “Add a rule that icons are outlined”."
            />
            {requests.map(([field, { value }]) => (
              <p class="was" key={field}>
                <span class="hint owed">Not in the documents yet: {value}</span>
                <button
                  type="button"
                  disabled={view.locked}
                  aria-label={`Withdraw: ${value}`}
                  onClick={() => project.act('withdraw', { field })}
                >
                  Withdraw
                </button>
              </p>
            ))}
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
            {view.written && <Written revision={view.written} project={project} />}
          </section>
          <Transfer project={project} />
        </div>
      </div>
      <Batch project={project} />
    </>
  );
}
