/** A proof at the level `proven`, with nothing to worry about unless `more` adds it. */
export const proofWith = (more = {}) => ({
  ...{ level: 'proven', tests: { base: 1, tip: 2 }, failWithoutChange: ['doubles'], complete: true, silence: null },
  ...{ lost: [], unexercised: [], unguarded: [], criteria: [], untestable: [] },
  ...{ newFailures: [], oldFailures: [], flaky: [] },
  ...more,
});
