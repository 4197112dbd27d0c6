/** A workflow interceptor under which a day lasts half a second. Timers shorter than a minute keep their length. */
export const interceptors = () => ({
  outbound: [
    {
      startTimer: (input, next) =>
        next({
          ...input,
          durationMs: input.durationMs >= 60_000 ? Math.ceil(input.durationMs / 172_800) : input.durationMs,
        }),
    },
  ],
});
