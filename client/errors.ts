/** The input is bad, so nothing was started, changed or spent. The message gives the cause and the fix. */
export class InputError extends Error {
  override readonly name = 'InputError';
}
