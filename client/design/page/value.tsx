import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { isColour } from '../contrast.js';

/** A field's value in short, with a swatch if it is a colour. */
export const Value = ({ text }: { text: string }) => (
  <span class="value">
    {isColour(text) && <i style={{ background: text }} />}
    {truncate(text, 160)}
  </span>
);
