import { posix } from 'node:path';
import type { FoundCommand, ProjectCommands } from '../../../workflows/schemas/commands.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { firstBy } from '../../system/collections.js';
import type { Choice } from './choose.js';
import type { Entry } from './entries.js';
import { joinCommands } from './shell.js';

// Writes the chosen entries as commands that run in the project's folder.

const MAX_LEFT_OUT = 50;

const unique = <T extends { command: string }>(list: T[]): T[] => firstBy(list, ({ command }) => command);

/** `spare` has the entries that came from a less trusted answer, whose commands stay as they are. */
export function toAnswer(choice: Choice, all: Entry[], spare: Map<Entry, FoundCommand>, home: string): ProjectCommands {
  const { setup, checks, optional, origins } = choice;
  const write = (entry: Entry, steps = [entry]): FoundCommand => ({
    command: joinCommands(
      steps.map((step) => adapt(step, home)),
      home,
    ),
    source: entry.job.source,
  });
  const implied = (entry: Entry, calls: string[]) =>
    entry.ecosystems
      .flatMap(({ ci }) => calls.flatMap((call) => ci?.setupFor?.(call) ?? []))
      .map((text) => write({ ...entry, text, isCompound: false }));

  const joined = new Map(checks.map((check) => [check, buildOf(check, [...setup, ...checks])]));
  const isJoined = (entry: Entry) => [...joined.values()].some((steps) => steps.includes(entry));
  const writeSetup = (entry: Entry): FoundCommand[] => {
    const found = spare.get(entry);
    if (found) return [found];
    const { command, source } = write(entry);
    // If a linter's packages cannot be installed, only that linter is lost.
    if (optional.has(entry)) return [{ command: `(${command}) || true`, source }];
    const isFirst =
      setup.find(({ project, ecosystems }) => project === entry.project && ecosystems[0] === entry.ecosystems[0]) ===
      entry;
    return [...(isFirst ? implied(entry, [entry.text, ...entry.reaches]) : []), { command, source }];
  };
  const writeCheck = (entry: Entry): FoundCommand => {
    const [found, origin] = [spare.get(entry), origins.get(entry)];
    if (!found)
      return { ...write(entry, [...(joined.get(entry) ?? []), entry]), ...(optional.has(entry) && { optional: true }) };
    if (!origin?.job.services.length) return found;
    // The job's variables say how to reach its services.
    const withVariables = { ...origin, folder: home, text: found.command, isCompound: /[;&|]/.test(found.command) };
    return { ...found, command: joinCommands([withVariables], home) };
  };

  const services = [...origins.values()].flatMap((origin) => origin?.job.services ?? []);
  return {
    setup: unique([
      ...setup.filter((entry) => !isJoined(entry)).flatMap(writeSetup),
      ...[...origins.keys()].filter((test) => !spare.has(test)).flatMap((test) => implied(test, [test.text])),
    ]),
    checks: unique(checks.filter((entry) => !isJoined(entry)).map(writeCheck)),
    leftOut: listLeftOut(choice, all),
    services: firstBy(services, (each) => JSON.stringify(each)),
  };
}

/** The steps that become one check with a test, which alone would pass on the programs of an earlier build. */
function buildOf(test: Entry, taken: Entry[]): Entry[] {
  const steps = taken
    .filter(({ job, index }) => job === test.job && index < test.index)
    .sort((a, b) => a.index - b.index);
  const isBuilt =
    test.kind === 'test' && steps.some(({ ecosystems }) => ecosystems.some(({ ci }) => ci?.testsNeedBuild));
  return isBuilt ? steps.filter(({ kind }) => kind === 'build' || kind === 'prepare') : [];
}

function adapt(entry: Entry, home: string): Entry {
  const { ecosystems, folder, project } = entry;
  const changes = ecosystems.flatMap(({ ci }) => ci?.rewrite ?? []);
  const text = changes.reduce((result, [pattern, replacement]) => result.replace(pattern, replacement), entry.text);
  // A workspace has only the tools of the project's own folder on the PATH.
  const bins = project === home ? [] : ecosystems.flatMap(({ workspace }) => workspace?.pathBefore ?? []);
  const paths = bins.map((bin) => `PATH="$PWD/${posix.relative(`/${folder}`, `/${project}/${bin}`)}:$PATH"`);
  // A check runs many times in one workspace.
  return { ...entry, env: [...entry.env, ...paths], text: text.replace(/^mkdir (?!-)/, 'mkdir -p ') };
}

function listLeftOut({ setup, checks, reasons }: Choice, all: Entry[]): ProjectCommands['leftOut'] {
  const taken = new Set([...setup, ...checks].map(({ text }) => text));
  const explain = ({ kind }: Entry) =>
    kind === 'unknown' ? 'is not known to install, build, lint or test' : 'is not needed by the chosen checks';
  // Most of the code in a document is no command at all.
  const listed = all.filter(
    (entry) => !taken.has(entry.text) && !entry.job.isRepeat && (reasons.has(entry) || !entry.job.isProse),
  );
  // In a long list, the tests and the linters matter most.
  const isCheck = ({ kind }: Entry) => Number(kind === 'test' || kind === 'lint' || kind === 'left-out');
  const described = listed
    .sort((a, b) => isCheck(b) - isCheck(a))
    .map((entry) => ({
      command: truncate(entry.text.replace(/\s*\n\s*/g, '; '), 200),
      reason: reasons.get(entry) ?? explain(entry),
    }));
  return unique(described).slice(0, MAX_LEFT_OUT);
}
