/** A problem that a person can fix. The message says what is wrong and how to fix it, and goes on a card. */
export class BlockedError extends Error {
  override readonly name = 'Trouble';
}

export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;

/** Returns null if `read` throws. */
export function orNull<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The endpoint cannot answer now. Temporal tries again after the delay, however long that goes on. */
export class RetryLaterError extends Error {
  override readonly name = 'TryLater';
  constructor(
    message: string,
    readonly delayMs: number,
  ) {
    super(`Waiting for ${message}`);
  }
}

/** Another host has the build now, so nothing that this one does for it counts. */
export class BuildMovedError extends Error {
  override readonly name = 'Moved';
  constructor() {
    super('The build has moved to another host.');
  }
}

/** This worker lacks something that another may have. If none has, the message goes on a card. */
export class WrongWorkerError extends Error {
  override readonly name = 'NotHere';
}
