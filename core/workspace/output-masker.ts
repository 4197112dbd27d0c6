import { stripVTControlCharacters } from 'node:util';
import { masker, type Secrets, secretValues } from '../config/secrets.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's escape sequences start with this character.
const UNFINISHED_ESCAPE = /\u001b(\[[\d;?]{0,40})?$/;

/** Masks output that arrives in pieces. Text that may be the start of a secret is held back until the rest is known. */
export class OutputMasker {
  private readonly values: string[];
  private readonly mask: (text: string) => string;
  private held = '';

  constructor(secrets: Secrets) {
    this.values = secretValues(secrets);
    this.mask = masker(secrets);
  }

  /** Returns the text that is now safe to show. */
  add(piece: string): string {
    const raw = this.held + piece;
    const unfinished = UNFINISHED_ESCAPE.exec(raw)?.[0] ?? '';
    const text = stripVTControlCharacters(raw.slice(0, raw.length - unfinished.length));
    const cut = this.safeCut(text, text.length);
    this.held = text.slice(cut) + unfinished;
    return this.mask(text.slice(0, cut));
  }

  /** Returns what was held back. */
  end(): string {
    return this.mask(stripVTControlCharacters(this.held));
  }

  /** The last place up to `cut` that is not inside a secret, or inside what may turn out to be one. */
  private safeCut(text: string, cut: number): number {
    for (const value of this.values)
      for (let start = Math.max(0, cut - value.length + 1); start < cut; start++)
        if (value.startsWith(text.slice(start, start + value.length))) return this.safeCut(text, start);
    return cut;
  }
}
