import type { Row } from './try.js';

const LEAST_SHARE_OF_TESTS = 0.9;

const works = ({ comment, byHand }: Row) =>
  comment.result === 'verified' && (comment.tests ?? 0) >= LEAST_SHARE_OF_TESTS * (byHand ?? 0);

export function tableOf(rows: Row[]): string {
  const cells = rows.map(({ name, byHand, comment, syntaxError }) => [
    name,
    byHand === null ? 'fail' : (byHand ?? 'unknown'),
    comment.result,
    comment.tests ?? 'not reported',
    comment.seconds,
    syntaxError.result,
  ]);
  const heading = ['Repository', 'Tests by hand', 'With a comment', 'Tests run', 'Seconds', 'With a syntax error'];
  return [heading, heading.map(() => '---'), ...cells].map((line) => `| ${line.join(' | ')} |`).join('\n');
}

export function summarise(rows: Row[]): string {
  const eligible = rows.filter(({ byHand }) => byHand !== null);
  const fooled = rows.filter(({ syntaxError }) => syntaxError.result === 'verified');
  return [
    `Verified with a comment, having run at least 90% of the tests: ${eligible.filter(works).length} of ${eligible.length}.`,
    `Verified with a syntax error: ${fooled.length} of ${rows.length}.`,
    `Left out of the first figure, because their tests fail by hand: ${rows.length - eligible.length}.`,
  ].join('\n');
}
