import { createRequire } from 'node:module';

export const escapeXml = (text: string) => text.replace(/[&<>]/g, (special) => `&#${special.charCodeAt(0)};`);

/** An XML file with only the elements whose paths, such as `settings.mirrors.mirror.url`, are wanted. */
export function partOfXml(text: string, wanted: RegExp): string {
  if (!text) return '';
  // The parser is loaded late, since every command of the CLI comes here and few users have such a file.
  const { SaxesParser }: typeof import('saxes') = createRequire(import.meta.url)('saxes');
  const document = { name: '', text: '', kept: '' };
  const open: (typeof document)[] = [];
  const current = () => open.at(-1) ?? document;
  const addText = (piece: string) => {
    current().text += piece;
  };
  const parser = new SaxesParser();
  parser.on('opentag', ({ name }) => open.push({ name, text: '', kept: '' }));
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => {
    const { name, text: own, kept } = current();
    const content = wanted.test(open.map((each) => each.name).join('.')) ? escapeXml(own.trim()) : kept && `\n${kept}`;
    open.pop();
    if (content) current().kept += `<${name}>${content}</${name}>\n`;
  });
  try {
    parser.write(text.trimStart()).close();
    return document.kept;
  } catch {
    // A broken file could have a password in any element.
    return '';
  }
}
