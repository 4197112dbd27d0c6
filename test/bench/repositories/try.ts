import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { Nightyard } from 'nightyard';
import { isSource } from '../../../core/ecosystems/paths.js';
import { messageOf } from '../../../core/system/errors.js';
import { ScriptedModel } from '../../support/model.js';
import { bash, completed, understood } from '../../support/script.js';

interface Trial {
  root: string;
  env: Record<string, string | undefined>;
  /** The folder to which each build's records are exported. */
  keep: string;
}

interface Subject {
  name: string;
  path: string;
  /** The source file to change. The repository's tests must load or compile it. */
  file?: string | undefined;
  /** How many tests run by hand, or null if they do not pass by hand. */
  byHand?: number | null | undefined;
}

export interface Outcome {
  /** `verified`, `not verified`, `refused` by a gate, the kind of card that stopped the build, or `error`. */
  result: string;
  detail: string;
  /** The most tests that one check ran on the changed tree. Checks often repeat each other's tests, so they are not added up. */
  tests: number | null;
  checks: string[];
  seconds: number;
}

export interface Row extends Subject {
  comment: Outcome;
  syntaxError: Outcome;
}

const SYNTAX_ERROR = '\\n}{ ]( this is a syntax error\\n';

function commentFor(file: string): string {
  const text = 'This comment changes nothing.';
  if (['.py', '.rb', '.sh', '.pl', '.ex'].includes(extname(file))) return `\\n\\n# ${text}\\n`;
  return ['.c', '.h'].includes(extname(file)) ? `\\n/* ${text} */\\n` : `\\n// ${text}\\n`;
}

/** The largest source file is nearly always one that the tests reach. */
function largestSource(repo: string): string {
  const files = execFileSync('git', ['ls-files', '-z'], { cwd: repo, encoding: 'utf8', maxBuffer: 1e9 }).split('\0');
  const sizeOf = (file: string) => statSync(join(repo, file), { throwIfNoEntry: false })?.size ?? 0;
  return files.filter(isSource).sort((a, b) => sizeOf(b) - sizeOf(a))[0] ?? '';
}

/** Runs two builds of a copy of the repository: one adds a comment to a source file, and the other a syntax error. */
export async function tryRepository(trial: Trial, subject: Subject): Promise<Row> {
  const repo = join(trial.root, 'repositories', subject.name);
  const git = (...args: string[]) => execFileSync('git', args, { env: trial.env });
  git('clone', '--quiet', subject.path, repo);
  git('-C', repo, 'config', 'user.name', 'Trial');
  git('-C', repo, 'config', 'user.email', 'trial@example.invalid');
  const file = subject.file ?? largestSource(repo);
  const append = (kind: string, text: string) =>
    buildWith(trial, { id: `${subject.name.toLowerCase().replace(/\W/g, '-')}-${kind}`, repo, file, text });
  const comment = await append('comment', commentFor(file));
  return { ...subject, file, comment, syntaxError: await append('error', SYNTAX_ERROR) };
}

async function buildWith(trial: Trial, { id, repo, file, text }: Record<'id' | 'repo' | 'file' | 'text', string>) {
  const began = Date.now();
  let refuse = (_feedback: string) => {};
  const refusal = new Promise<string>((resolve) => {
    refuse = resolve;
  });
  const model = await ScriptedModel.start({
    intake: understood({ outcome: `${file} ends with a comment.`, scope: [file], criteria: ['The comment is there.'] }),
    // The same change would be refused again, so the trial ends when a gate first sends it back.
    implementer: ({ n, news }: { n: number; news: string }) =>
      n === 1
        ? [bash(`printf '${text}' >> '${file}'`), completed([file], { commitSubject: 'docs: add a comment' })]
        : new Promise(() => refuse(news)),
  });
  const yard = new Nightyard({ env: { ...trial.env, OPENAI_BASE_URL: model.url } });
  const finish = (result: string, detail: string, more = {}): Outcome => {
    return { result, detail, tests: null, checks: [], seconds: Math.round((Date.now() - began) / 1000), ...more };
  };
  try {
    await yard.start({ id, repo, goal: `Add a comment at the end of ${file}` });
    const ended = yard.wait(id);
    const end = await Promise.race([ended, refusal]);
    await yard.export(id, join(trial.keep, id));
    await yard.cancel(id).catch(() => {});
    await ended;
    const evidence = readEvidence(join(trial.keep, id));
    if (typeof end === 'string') return finish('refused', end, evidence);
    const [card] = end.cards;
    if (end.verified === null) return finish(card?.kind ?? end.state, card?.question ?? '', evidence);
    return finish(end.verified ? 'verified' : 'not verified', card?.question ?? '', evidence);
  } catch (error) {
    return finish('error', messageOf(error));
  } finally {
    model.close();
    await yard.close();
  }
}

function readEvidence(records: string): Pick<Outcome, 'tests' | 'checks'> {
  type Run = { tree: string; command: string; tests?: { passed: number; failed: number } | null };
  const runs: Run[] = JSON.parse(readFileSync(join(records, 'checks.json'), 'utf8'));
  const onTip = runs.filter(({ tree }) => tree === runs.at(-1)?.tree);
  const counts = onTip.flatMap(({ tests }) => (tests ? tests.passed + tests.failed : []));
  return {
    tests: counts.length > 0 ? Math.max(...counts) : null,
    checks: [...new Set(onTip.map(({ command }) => command))],
  };
}
