/** The input is bad, so nothing was started, changed or spent. The message gives the cause and the fix. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

/** A build did not confirm an answer or a pause, which may or may not have reached it. */
export class NoReplyError extends Error {
  override name = 'NoReplyError';
}
