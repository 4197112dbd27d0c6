import { COLOURS, QUESTIONS } from '../../workflows/schemas/design.js';
import { factsOf, type Records, readRecords, textAt } from './records.js';
import { type DesignStore, DOCUMENTS, type DocumentName, isMedia, STORE } from './store.js';

const section = (title: string, body: string) => (body.trim() ? `## ${title}\n\n${body.trim()}` : '');
const page = (parts: string[]) => `${parts.filter(Boolean).join('\n\n')}\n`;
const kebab = (name: string) => name.replace(/[A-Z]/g, '-$&').toLowerCase();
const nameOf = (records: Records) => textAt(records, 'answers.name').replace(/\s+/g, ' ') || 'The product';

export function productDraft(records: Records): string {
  const { name: _, ...questions } = QUESTIONS;
  const facts = factsOf(records).filter(({ name }) => !Object.hasOwn(QUESTIONS, name));
  return page([
    `# ${nameOf(records)}`,
    ...Object.entries(questions).map(([key, title]) => section(title, textAt(records, `answers.${key}`))),
    section('Facts', facts.map(({ name, value, source }) => `- ${name}: ${value} (from ${source})`).join('\n')),
  ]);
}

export function designDraft(records: Records, media: string[]): string {
  const at = (path: string) => textAt(records, path);
  const colours = Object.entries(COLOURS).flatMap(([key, use]) =>
    at(`cue.palette.${key}`) ? [`| \`--${kebab(key)}\` | \`${at(`cue.palette.${key}`)}\` | ${use} |`] : [],
  );
  const fonts = Object.entries({ display: 'Headings', text: 'Text and controls' }).flatMap(([key, use]) => {
    const [family, weight, file] = ['family', 'weight', 'file'].map((part) => at(`cue.fonts.${key}.${part}`));
    return family
      ? [[`- ${use}: ${family}`, weight && `weight ${weight}`, file && `from \`${file}\``].filter(Boolean).join(', ')]
      : [];
  });
  return page([
    `# Design of ${nameOf(records)}`,
    section(`Direction: ${at('cue.name')}`, at('cue.rationale')),
    section('Tone', at('answers.tone')),
    section(QUESTIONS.memorable, at('answers.memorable')),
    section('Colour', colours.length ? ['| Variable | Value | Use |', '|---|---|---|', ...colours].join('\n') : ''),
    section('Type', fonts.join('\n')),
    section('Shape', at('cue.shape')),
    section('Layout', at('cue.layout')),
    section('Motion', at('cue.motion')),
    section('Constraints', at('answers.constraints')),
    section('Files', media.length ? [`In \`${STORE}/\`:\n`, ...media.map((path) => `- \`${path}\``)].join('\n') : ''),
  ]);
}

function draftOf(store: DesignStore, name: DocumentName): string {
  const records = readRecords(store);
  return name === 'DESIGN.md' ? designDraft(records, store.paths().filter(isMedia)) : productDraft(records);
}

/** A document that exists is left alone. */
export function draftMissing(store: DesignStore): void {
  for (const name of DOCUMENTS) store.writeDocument(name, Buffer.from(draftOf(store, name)), null);
}
