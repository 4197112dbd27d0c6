/** A workflow interceptor that stands in for a faulty upgrade: no workflow task that starts a timer can complete. */
export const interceptors = () => ({
  outbound: [
    {
      startTimer() {
        throw new TypeError('A bug in a new version.');
      },
    },
  ],
});
