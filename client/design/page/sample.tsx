import { useEffect } from 'preact/hooks';
import type { Answers, Direction, Typeface } from '../../../workflows/schemas/design.js';
import { fileUrl } from './project.js';

const loaded = new Set<string>();

/** The font stack of a font. One that the page does not bundle is fetched from the store, if it has a file. */
function useFont({ family, file }: Typeface): string {
  const isBundled = !file || [...document.fonts].some((font) => font.family.replaceAll('"', '') === family);
  const name = isBundled ? family.replace(/["\\]/g, '') : `Own ${file.replace(/\W/g, ' ')}`;
  useEffect(() => {
    if (isBundled || loaded.has(name)) return;
    loaded.add(name);
    document.fonts.add(new FontFace(name, `url("${fileUrl(file)}")`));
  }, [name]);
  return `"${name}", sans-serif`;
}

/** The first sentence, cut at a word. */
function brief(text: string, length: number): string {
  const [first = ''] = text.trim().split(/\n|(?<=[.!?])\s/);
  return first.length <= length ? first.replace(/\.$/, '') : `${first.slice(0, length).replace(/[\s,;:]+\S*$/, '')}…`;
}

export type Look = Pick<Direction, 'style' | 'palette' | 'fonts' | 'logo'>;

/** A small page in a direction, made of the owner's own words. They are on the page elsewhere, so it is not read out. */
export function Sample({ look: { style, palette, fonts, logo }, answers }: { look: Look; answers: Answers }) {
  const variables = {
    ...Object.fromEntries(Object.entries(palette).map(([name, colour]) => [`--s-${name.toLowerCase()}`, colour])),
    '--s-display': useFont(fonts.display),
    '--s-body': useFont(fonts.text),
    '--s-weight': `${fonts.display.weight}`,
  };
  const title = brief(answers.purpose, 72) || 'Say what it is for';
  const notes = [
    ['For', answers.audience || 'The people who use it'],
    ['Known for', answers.memorable || 'One thing, done well'],
  ];
  return (
    <div class="frame" aria-hidden="true">
      <div
        class={`sample ${style.replace(/\W/g, '')}`}
        style={{ ...variables, '--s-fit': title.length > 44 ? '0.8' : '1' }}
      >
        <div class="s-top">
          {logo && <img src={fileUrl(logo)} alt="" />}
          <span class="s-name">{brief(answers.name, 24)}</span>
          <span class="s-link">Sign in</span>
        </div>
        <div class="s-hero">
          <div class="s-title">{title}</div>
          <div class="s-buttons">
            <span class="s-go">Get started</span>
            <span class="s-tag">New</span>
          </div>
        </div>
        <div class="s-notes">
          {notes.map(([label, text = '']) => (
            <div class="s-note" key={label}>
              <b>{label}</b>
              <span>{brief(text, 64)}</span>
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
