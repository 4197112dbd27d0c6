import { isUtf8 } from 'node:buffer';

const RECORDS: [RegExp, string][] = [
  [/^context\.json$/, 'Product facts'],
  [/^answers\.json$/, "The owner's answers"],
  [/^cue(\.\w+)?$|^cue\//, 'The chosen direction'],
];

/** The design, for a model. Records go in as they are written, so that nothing a person added by hand is lost. */
export function describe(files: Record<string, Buffer>, documents: Record<string, string | undefined>): string {
  const entries = Object.entries(files);
  const records = RECORDS.flatMap(([pattern, title]) =>
    entries
      .filter(([path, content]) => pattern.test(path) && isUtf8(content))
      .map(([path, content]) => section(`${title} (${path})`, content.toString())),
  );
  const media = entries.filter(([path]) => /^(assets|fonts)\//.test(path)).map(([path]) => `- ${path}`);
  return [
    ...records,
    section('Assets and fonts', media.join('\n')),
    ...Object.entries(documents).map(([name, text]) => section(name, text ?? '')),
  ]
    .filter(Boolean)
    .join('\n\n');
}

const section = (title: string, body: string) => (body.trim() ? `=== ${title} ===\n${body.trim()}` : '');
