/** Something that a person can mend. The message says what is wrong and how to mend it, and goes on a card. */
export class Trouble extends Error {
  override readonly name = 'Trouble';
}
