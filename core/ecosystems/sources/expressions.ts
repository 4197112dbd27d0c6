import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { SECRET, UNKNOWN } from './job.js';

// GitHub's `${{ }}` expressions, as they would come out for a push or a pull request.

export type Contexts = Record<string, unknown>;

const constant = (name: string, value: data.ExpressionData) => ({ name, minArgs: 0, maxArgs: 255, call: () => value });
const FUNCTIONS = [
  ...['success', 'always'].map((name) => constant(name, new data.BooleanData(true))),
  ...['failure', 'cancelled'].map((name) => constant(name, new data.BooleanData(false))),
  constant('hashfiles', new data.StringData(UNKNOWN)),
];

/** Returns undefined for an expression that is malformed, or that names a context which is not given. */
export function evaluate(expression: string, contexts: Contexts): unknown {
  try {
    const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), FUNCTIONS).parse();
    const values = JSON.parse(JSON.stringify(contexts), data.reviver);
    const result = new Evaluator(tree, values, new Map(FUNCTIONS.map((each) => [each.name, each]))).evaluate();
    return JSON.parse(JSON.stringify(result, data.replacer));
  } catch {
    return undefined;
  }
}

const SECRETS = /\bsecrets(\.[\w-]+|\[[^\]]*\])|\bgithub\.token\b/g;
const RESULTS = /\b(needs|steps|job)\.[\w.*-]+(\[[^\]]*\])*/g;
const OF_THE_RUN =
  /\bvars\.\w+|\brunner\.(?!(os|arch|temp)\b)\w+|\bgithub\.(?!(workspace|event_name|action_path|base_ref)\b)[\w.*-]+/g;

/** An expression with a default, such as `secrets.URL || 'localhost'`, has that default as its value. */
function compute(expression: string, contexts: Contexts): unknown {
  const withDefaults = expression.replace(SECRETS, "''").replace(RESULTS, "''").replace(OF_THE_RUN, "''");
  if (withDefaults === expression) return evaluate(expression, contexts) ?? (expression.includes('(') ? UNKNOWN : '');
  const port = /^\s*job\.services\.[\w-]+\.ports\W+(\d+)\W*$/.exec(expression)?.[1];
  const fallback = expression.includes('||') && evaluate(withDefaults, contexts);
  return port || fallback || (expression.search(SECRETS) >= 0 ? SECRET : UNKNOWN);
}

export const interpolate = (text: string, contexts: Contexts): string =>
  text.replace(/\$\{\{((?:'[^']*'|[^']){0,2000}?)\}\}/g, (_, expression: string) => {
    const value = compute(expression, contexts);
    return typeof value === 'object' ? JSON.stringify(value) : String(value);
  });

/** Like `interpolate`, but a text that is one expression may have a list or a table as its value. */
export function resolve(value: unknown, contexts: Contexts): unknown {
  if (typeof value !== 'string') return value;
  const whole = /^\s*\$\{\{((?:(?!\$\{\{).)*)\}\}\s*$/s.exec(value)?.[1];
  return whole === undefined ? interpolate(value, contexts) : compute(whole, contexts);
}

const EVENTS = [
  {
    event_name: 'pull_request',
    ref: 'refs/pull/1/merge',
    event: { action: 'synchronize', pull_request: { draft: false, labels: [] } },
  },
  { event_name: 'push', ref: 'refs/heads/main', ref_name: 'main', ref_type: 'branch' },
];

/** Whether an `if` can be true in the project's own repository, for some result of the earlier jobs and steps. */
export function canHold(condition: string | undefined, contexts: Contexts): boolean {
  if (condition === undefined) return true;
  const expression = condition
    .replace(/\$\{\{|\}\}/g, ' ')
    .replace(/\bgithub\.repository(?:_owner)? *([=!])= *'[^']*'/g, (_, sign) => String(sign === '='));
  return ["'true'", "''", "'false'", "'success'"].some((result) =>
    EVENTS.some((github) =>
      evaluate(expression.replace(RESULTS, result), { ...contexts, github, vars: {}, secrets: {} }),
    ),
  );
}
