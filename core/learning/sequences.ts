const LEAST_RUNS = 3;
const MAX_STEPS = 5;
/** Commands that only read the workspace are not part of a procedure. */
const BROWSING = /^(ls|cat|cd|pwd|grep|rg|find|head|tail|sed -n|wc|echo|git (status|diff|log|show))\b/;

/** The longest runs of commands that at least three agents each went through. `runs` holds each agent's commands in order. */
export function repeatedSequences(runs: string[][]): { steps: string[]; times: number }[] {
  const counts = new Map<string, number>();
  for (const commands of runs) {
    const steps = commands
      .filter((command) => !command.includes('\n'))
      .flatMap((command) => command.split('&&').map((step) => step.trim()))
      .filter((step) => step && step.length < 200 && !BROWSING.test(step));
    const own = steps.flatMap((_, from) =>
      Array.from({ length: MAX_STEPS - 1 }, (_, more) => steps.slice(from, from + more + 2)).filter(
        (run) => new Set(run).size === run.length && run.length > 1,
      ),
    );
    for (const key of new Set(own.map((run) => run.join('\n')))) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const repeated = [...counts].filter(([, times]) => times >= LEAST_RUNS);
  return repeated
    .filter(([key]) => !repeated.some(([other]) => other !== key && `\n${other}\n`.includes(`\n${key}\n`)))
    .map(([key, times]) => ({ steps: key.split('\n'), times }));
}
