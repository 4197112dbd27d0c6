import { firstLine } from '../../workflows/schemas/vocabulary.js';

const WIDTH = 72;
const MAX_BODY = 3000;

const trailersOf = (build: string, task: string) => [`Nightyard-Build: ${build}`, `Nightyard-Task: ${task}`];
const isOurTrailer = (line: string) => /^Nightyard-(Build|Task)\s*:/i.test(line);
const printable = (text: string) => text.replace(/[^\P{Cc}\n]/gu, ' ');

const wrap = (line: string) =>
  line.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}})(?: +|$)`, 'g'), '$1\n').trimEnd();

/** The implementer's summary becomes the body, altered so that git cannot read it as a trailer or a patch. */
export function commitMessage(subject: string, summary: string, build: string, task: string): string {
  const lines = printable(summary)
    .slice(0, MAX_BODY)
    .split('\n')
    .flatMap((line) => wrap(line).split('\n'));
  const body = lines
    .filter((line) => !isOurTrailer(line) && !/^(---|diff -|(Co-authored|Signed-off)-by:)/i.test(line))
    .join('\n')
    .trim();
  const parts = [firstLine(printable(subject), 200), body, trailersOf(build, task).join('\n')];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** A hook may rewrite the message, but our trailers stay in its last paragraph. */
export function withTrailers(message: string, build: string, task: string): string {
  const trailers = trailersOf(build, task);
  const last = message.trim().split('\n\n').slice(1).at(-1)?.split('\n') ?? [];
  if (trailers.every((trailer) => last.includes(trailer))) return `${message.trim()}\n`;
  const rest = message.split('\n').filter((line) => !isOurTrailer(line));
  return `${rest.join('\n').trim()}\n\n${trailers.join('\n')}\n`;
}
