/** Bad input. Nothing was started, changed or spent; the message gives the cause and the mend. */
export class InputError extends Error {
  override readonly name = 'InputError';
}
