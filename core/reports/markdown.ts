/** Keeps a model's text from becoming a link, an image, HTML or a table break where the report is shown. */
export const prose = (text: string) =>
  text
    .trim()
    .replace(/\s*\n\s*/g, ' ')
    .replace(/\\+(?=[<|\]])/g, '$&$&')
    .replace(/[<|]|\](?=[([:])|^(?=#+ |~~~|```|>)./g, '\\$&');

export const section = (title: string, lines: string[]) =>
  lines.length > 0 ? `## ${title}\n\n${lines.join('\n')}` : '';
export const bullets = (lines: string[]) => lines.map((line) => `- ${prose(line)}`);
export const table = (head: string[], rows: string[][]) =>
  rows.length > 0 ? [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.map(prose).join(' | ')} |`) : [];
