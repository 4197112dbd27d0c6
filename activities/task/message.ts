import { firstLine } from '../../workflows/schemas/vocabulary.js';

const WIDTH = 72;
const MAX_BODY = 3000;

export const ourTrailers = (build: string, task: string) => [`Nightyard-Build: ${build}`, `Nightyard-Task: ${task}`];
const trailerName = (line: string) => /^([A-Za-z][\w-]*): +\S/.exec(line)?.[1];
const isOurTrailer = (line: string) => /^Nightyard-(Build|Task)\s*:/i.test(line);
const printable = (text: string) => text.replace(/[^\P{Cc}\n]/gu, ' ').replace(/[\u202a-\u202e\u2066-\u2069]/g, '');

/** CI services skip a commit for `[skip ci]`, `[no ci]`, `***NO_CI***` and the like, anywhere in its message. */
const withoutSkipMarks = (text: string) =>
  text.replace(/\[([\w -]*\b(?:skip|no[ _-]ci)\b[\w -]*)\]/gi, '($1)').replace(/\*+NO_CI\*+/gi, 'NO_CI');

/** Tools read a line such as `Reviewed-by: …` as a person's word or as an order. Without its hyphens it is prose. */
const asProse = (line: string) =>
  line.replace(/^\s*([\w-]+-by|change-id|skip-checks|release-as)\s*:/i, (name) => name.replaceAll('-', ' '));

const wrap = (line: string) =>
  line.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}})(?: +|$)`, 'g'), '$1\n').trimEnd();

/** The implementer's summary becomes the body, altered so that no tool reads it as a trailer, a patch or an order. */
export function commitMessage(subject: string, summary: string, trailers: string[]): string {
  const lines = withoutSkipMarks(printable(summary))
    .slice(0, MAX_BODY)
    .split('\n')
    .flatMap((line) => wrap(line).split('\n'));
  const body = lines
    .filter(
      (line) =>
        !isOurTrailer(line) && !trailers.includes(line) && !/^(---|diff -|(Co-authored|Signed-off)-by:)/i.test(line),
    )
    .map(asProse)
    .join('\n')
    .trim();
  // `git rebase --autosquash` would fold a commit whose subject starts with `fixup!` into another.
  const title = firstLine(withoutSkipMarks(printable(subject)), 200).replace(/^(fixup|squash|amend)!/, '$1');
  const parts = [asProse(title), body, trailers.join('\n')];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** The lines of a summary that are trailers which a hook's refusal names. A model may not speak for a person in one. */
export function wantedTrailers(summary: string, refusal: string): string[] {
  const said = new Set(refusal.toLowerCase().match(/[\w-]+/g));
  return withoutSkipMarks(printable(summary))
    .slice(0, MAX_BODY)
    .split('\n')
    .filter((line) => {
      const name = trailerName(line)?.toLowerCase();
      return name && said.has(name) && !name.endsWith('-by') && !isOurTrailer(line);
    });
}

/** A hook may rewrite the message, but our trailers stay in its last paragraph, together with any that the hook added. */
export function withTrailers(message: string, trailers: string[]): string {
  const paragraphsOf = (text: string) => text.trim().split(/\n{2,}/);
  const lastOf = (paragraphs: string[]) => paragraphs.slice(1).at(-1)?.split('\n') ?? [];
  const last = lastOf(paragraphsOf(message));
  if (trailers.every((trailer) => last.includes(trailer))) return `${message.trim()}\n`;
  const others = message.split('\n').filter((line) => !isOurTrailer(line) && !trailers.includes(line));
  const rest = paragraphsOf(others.join('\n'));
  const ending = lastOf(rest);
  const separator = ending.length > 0 && ending.every(trailerName) ? '\n' : '\n\n';
  return `${rest.join('\n\n')}${separator}${trailers.join('\n')}\n`;
}
