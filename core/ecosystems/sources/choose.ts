import { posix } from 'node:path';
import { type Entry, liesIn } from './entries.js';
import type { Job } from './job.js';

// Chooses, from all that a source runs, what a careful developer would run before pushing: each test and each linter once.

export interface Choice {
  setup: Entry[];
  checks: Entry[];
  /** The checks without which the others still mean something, and the setup that only they need. */
  optional: Set<Entry>;
  /** Why commands of the source were not taken. */
  reasons: Map<Entry, string>;
  /** Each test that is taken, with the entry of the source whose job says which services it needs. */
  origins: Map<Entry, Entry | undefined>;
}

const ofKind = (entries: Entry[], ...kinds: Entry['kind'][]) => entries.filter(({ kind }) => kinds.includes(kind));

/** Lower is better: a plain command, in a job that needs little and suits this machine. */
const costOf = ({ job, env, text, scope }: Entry) =>
  (scope === 'narrowed' ? 1000 : 0) +
  (job.isRepeat ? 20 : 0) +
  (job.distance ?? 0) +
  job.services.length * 5 +
  env.length / 2 +
  (/cov/i.test(`${job.name} ${text}`) ? 2 : 0) +
  Math.min(text.length, 300) / 1000;

const sortBy = (entries: Entry[], key: (entry: Entry) => number) => {
  const keys = new Map(entries.map((entry) => [entry, key(entry)]));
  return entries.toSorted((a, b) => (keys.get(a) ?? 0) - (keys.get(b) ?? 0));
};

const sharesEcosystem = (a: Entry, b: Entry) => a.ecosystems.some((each) => b.ecosystems.includes(each));
const isScript = ({ id }: Entry) => id.startsWith('script ');

/** A script whose commands are unknown may do the work of any ecosystem. */
const isOpaque = (entry: Entry) => entry.ecosystems.length === 0 && isScript(entry);

const isAlike = (a: Entry, b: Entry) => sharesEcosystem(a, b) || isOpaque(a) || isOpaque(b) || a.id === b.id;

/** Whether `entry` does the work that `other` would, in its folder or in one below. */
const standsFor = (entry: Entry, other: Entry) => isAlike(entry, other) && liesIn(other.project, entry.project);

const runs = (entry: Entry, other: Entry) =>
  entry.project === other.project && other.id !== '' && (entry.id === other.id || entry.reaches.includes(other.id));

/** `fallback` is the answer of a less trusted source, which fills the gaps. */
export function choose(entries: Entry[], fallback: Entry[], prefersFallback: boolean): Choice {
  const reasons = excludeSideJobs(entries);
  const usable = entries.filter((entry) => !reasons.has(entry));
  const spare = ofKind(fallback, 'test');
  const replaced = prefersFallback ? findReplaced(ofKind(usable, 'test'), spare, mayHideTests(entries)) : [];
  const own = ofKind(usable, 'test').filter((test) => !replaced.includes(test));
  const { tests, optional } = chooseTests(own, fallback, reasons);
  const filled = spare.filter((test) => !tests.some((each) => standsFor(each, test)));
  for (const test of replaced) {
    const standIn = [...tests, ...filled].find((each) => standsFor(each, test));
    if (standIn) reasons.set(test, `\`${standIn.text}\` runs in its place`);
  }

  // A build that comes before the tests is taken as it stands, since they may need it.
  const preceding = (some: Entry[]) =>
    usable.filter(({ job, index }) => !job.isProse && some.some((test) => test.job === job && index < test.index));
  const before = preceding(tests);
  // A stand-in does its own compiling, but not what the project's own scripts generate.
  const generated = preceding(sortBy(replaced, costOf).slice(0, 1)).filter(
    (entry) => isOpaque(entry) && !before.includes(entry),
  );
  const builds = ofKind([...before, ...generated], 'build').filter((build) => !tests.some((test) => runs(test, build)));
  const checks = [...tests, ...filled, ...builds];
  for (const build of builds.filter(isOpaque)) optional.add(build);
  // A document that only names the usual tests is no complete list of checks.
  const isUsual = (test: Entry) => test.job.isProse && spare.some((each) => each.id === test.id);
  // Where the tests are hidden, the build and the linters may be too. A build that was left out may be needed.
  const alsoHidden = fallback.filter(
    (entry) =>
      tests.every(isUsual) ||
      filled.some((test) => standsFor(test, entry)) ||
      (entry.kind === 'build' && entries.some((each) => runs(each, entry) && reasons.has(each))),
  );
  for (const entry of [...listOtherChecks(usable, checks, reasons), ...ofKind(alsoHidden, 'lint', 'build')]) {
    const earlier = checks.find((check) => runs(check, entry));
    if (earlier) reasons.set(entry, `repeats or varies \`${earlier.text}\``);
    else checks.push(entry);
    if (!earlier && !fallback.includes(entry)) optional.add(entry);
  }

  const served = entries.filter(
    ({ job }) => job.services.length > 0 && !job.obstacle && !job.isRepeat && !isSideJob(job),
  );
  const originOf = (test: Entry) =>
    sortBy(replaced, costOf).find((each) => standsFor(test, each)) ??
    served.findLast((each) => (tests.length === 0 && each.ecosystems.length === 0) || sharesEcosystem(test, each));
  const phase = (entry: Entry) => ['build', 'lint', 'test'].indexOf(entry.kind) * 1e6 + entry.index;
  return {
    setup: chooseSetup({ usable, before, fallback, checks, optional }),
    checks: sortBy(checks, phase),
    optional,
    reasons,
    origins: new Map([
      ...tests.map((test) => [test, test] as const),
      ...filled.map((test) => [test, originOf(test)] as const),
    ]),
  };
}

const SIDE_JOB =
  /\b(release|publish|deploy|docs?|pages|bench\w*|perf\w*|fuzz\w*|codeql|autofix|nightly|canary|miri|valgrind|sanitizers?|[atm]san|msrv|minimal\w*|cross|wasm\w*|android|downstream|ecosystem|examples?|e2e)\b/i;

const isSideJob = ({ source, name }: Job) => SIDE_JOB.test(`${posix.parse(source).name} ${name}`.replaceAll('_', ' '));

/** A job for releases, benchmarks or the like counts only if it has tests and no other job has. */
function excludeSideJobs(entries: Entry[]): Map<Entry, string> {
  const isSide = ({ job }: Entry) => isSideJob(job);
  const tests = ofKind(entries, 'test').filter(({ reason }) => !reason);
  const needed = new Set(tests.every(isSide) ? tests.map(({ job }) => job) : []);
  const reasons = new Map<Entry, string>();
  for (const entry of entries) {
    const isExcluded = isSide(entry) && !needed.has(entry.job);
    const reason = entry.reason ?? (isExcluded && `belongs to the job ${entry.job.name}, which is no main check`);
    if (reason) reasons.set(entry, reason);
  }
  return reasons;
}

const mayHideTests = (entries: Entry[]) =>
  entries.some(
    ({ job, text }) =>
      job.isProse || (job.hidesTests && /\b(tests?|ci)\b/i.test(`${job.name} ${posix.basename(text)}`)),
  );

/** The tests that may cover less than the fallback's, which then run in their place. */
function findReplaced(tests: Entry[], spare: Entry[], hidesTests: boolean): Entry[] {
  const wholes = tests.filter(({ scope }) => scope === 'whole');
  const isTooLittle = (test: Entry) =>
    test.scope === 'narrowed' || (test.scope === 'part' && hidesTests && !wholes.some((each) => standsFor(each, test)));
  return tests.filter((test) => isTooLittle(test) && spare.some((each) => standsFor(each, test)));
}

/** For each project, the best command that runs all its tests, and the parts which that command does not reach. */
function chooseTests(
  all: Entry[],
  fallback: Entry[],
  reasons: Map<Entry, string>,
): { tests: Entry[]; optional: Set<Entry> } {
  const [tests, optional]: [Entry[], Set<Entry>] = [[], new Set()];
  const rank = (test: Entry) =>
    ['whole', 'part', 'narrowed'].indexOf(test.scope) * 2 + Number(test.ecosystems.length === 0);
  // A library may also be tested with package managers that its developers do not use.
  const isForeign = ({ calls, ecosystems }: Entry, program = calls[0]?.[0] ?? '') =>
    ecosystems.some(({ registries }) => registries?.clients?.includes(program)) &&
    !fallback.some(({ text }) => text.split(' ').includes(program));
  for (const test of sortBy(all, (each) => rank(each) * 1e4 + costOf(each) + (isForeign(each) ? 4 : 0))) {
    const neighbours = tests.filter(({ project }) => project === test.project);
    const alike = neighbours.filter((other) => isAlike(other, test));
    const whole = alike.find(({ scope }) => scope === 'whole');
    // The suites of other jobs are mostly the same tests again, on another runtime or with other settings.
    const isFurther = test.job === whole?.job || /^script (tests? )?integration( tests?)?$/.test(test.id);
    const isNew = test.scope === 'part' && (!whole || (isFurther && isScript(test) && !test.job.isProse));
    const earlier = alike.find((other) => !isNew || runs(other, test));
    const service =
      whole && test.job.services.find(({ name }) => !whole.job.services.some((each) => each.name === name));
    if (earlier) reasons.set(test, `repeats or varies \`${earlier.text}\``);
    else if (service) reasons.set(test, `needs the service ${service.name}`);
    else tests.push(test);
    if (whole || (test.ecosystems.length === 0 && neighbours.some(({ ecosystems }) => ecosystems.length > 0)))
      optional.add(test);
  }
  return { tests, optional };
}

/** The linters and the builds that no test needs. A script that runs several linters comes before each of them. */
function listOtherChecks(usable: Entry[], taken: Entry[], reasons: Map<Entry, string>): Entry[] {
  const built = new Set(
    usable.filter(({ ecosystems }) => ecosystems.some(({ ci }) => ci?.testsNeedBuild)).map(({ job }) => job),
  );
  const others = ofKind(usable, 'lint', 'build').filter((entry) => {
    const isNeedless =
      entry.kind === 'build' &&
      (built.has(entry.job) || (isScript(entry) && !/^script (build|compile|all)$/.test(entry.id)));
    if (isNeedless && !taken.includes(entry)) reasons.set(entry, 'builds what none of the chosen tests needs');
    return !isNeedless && !taken.includes(entry);
  });
  const reached = new Set(others.flatMap(({ id, reaches }) => reaches.filter((each) => each !== id)));
  return sortBy(others, (entry) => Number(reached.has(entry.id)) * 1e4 + costOf(entry));
}

type Lists = Record<'usable' | 'before' | 'fallback' | 'checks', Entry[]> & Pick<Choice, 'optional'>;

/** What the tests' own jobs do before them. Where that installs nothing for a project, the fallback's setup does. */
function chooseSetup({ usable, before, fallback, checks, optional }: Lists): Entry[] {
  const serves = (setup: Entry, other: Entry) =>
    setup.kind === 'setup' &&
    (sharesEcosystem(setup, other) || setup.ecosystems.length === 0 || other.ecosystems.length === 0) &&
    liesIn(other.project, setup.project);
  const adds = ({ ecosystems, text }: Entry) => ecosystems.some(({ ci }) => ci?.adds?.test(text));

  const own = ofKind(before, 'setup', 'prepare');
  const spareTests = ofKind(checks, 'test').filter((test) => fallback.includes(test));
  const setup = ofKind(fallback, 'setup').filter(
    (entry) => spareTests.some((test) => serves(entry, test)) || !own.some((each) => serves(each, entry)),
  );
  // A document lists several ways to install, in no order, so its setup is the last resort.
  const precedes = (entry: Entry, check: Entry) =>
    check.job === entry.job && (entry.index < check.index || entry.job.isProse);
  const ofOthers = ofKind(usable, 'setup').filter(
    (entry) => !own.includes(entry) && checks.some((check) => precedes(entry, check) && serves(entry, check)),
  );
  for (const entry of [...own, ...ofOthers]) {
    // Of several jobs, the first installs for all of them, unless another only adds to that.
    const earlier = setup.filter((each) => serves(each, entry) && (each.job !== entry.job || entry.job.isProse));
    const isAddition = adds(entry) && earlier.every(adds) && !entry.job.isProse;
    if (entry.kind === 'setup' && earlier.length > 0 && !isAddition) continue;
    setup.push(entry);
    if (earlier.length > 0 && !own.includes(entry)) optional.add(entry);
  }
  return setup;
}
