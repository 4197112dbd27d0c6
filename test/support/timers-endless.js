const FIFTY_YEARS_MS = 50 * 365 * 86_400_000;

/** A workflow interceptor under which no long timer ever fires, so that a recording stays as it was made. */
export const interceptors = () => ({
  outbound: [
    {
      startTimer: (input, next) =>
        next({ ...input, durationMs: input.durationMs >= 60_000 ? FIFTY_YEARS_MS : input.durationMs }),
    },
  ],
});
