import { posix } from 'node:path';
import { BENCHMARKS, COVERAGE, DEPLOYS, INSTALLS_TOOL } from '../command-rules.js';
import { matchAny } from '../index.js';
import { ROOT, type Step } from './job.js';

// Says why an action of another repository is left out, and what it means for the steps after it.

export const fromWorkspace = (path: string) => posix.normalize(path.replace(ROOT, '.'));

export const ONLY_ON_GITHUB = "is an action, which only GitHub's runners can run";
const ACTIONS: [RegExp, string][] = [
  [/codecov|coveralls|codeclimate|sonar/i, COVERAGE],
  [/publish|deploy|release|pages/i, DEPLOYS],
  [/docker/i, 'needs Docker'],
  [/fuzz|bench|codspeed/i, BENCHMARKS],
  [/setup|toolchain|install/i, INSTALLS_TOOL],
];
const isUnstable = matchAny(({ ci }) => ci?.toolchain?.unstable);

/** A checkout of the repository itself is no step, but sets `checkout.path`. */
export function describeAction(uses: string, given: Record<string, string>, checkout: { path: string }): Step[] {
  const name = uses.replace(/@.*/, '');
  const step = { script: `uses: ${name}`, folder: '.', env: [], isAction: true };
  if (name === 'actions/checkout') {
    // A pull request's own fork is named by an expression.
    if (given.repository && !given.repository.includes('$'))
      return [
        {
          ...step,
          script: `${step.script} ${given.repository}`,
          obstacle: 'fetches another repository',
          changesProject: true,
        },
      ];
    checkout.path = fromWorkspace(given.path ?? '.');
    return [];
  }
  if (name.endsWith('/download-artifact'))
    return [{ ...step, obstacle: "fetches another job's files", changesProject: true }];
  if (/cache|upload-artifact|harden-runner/i.test(name)) return [];
  const toolchain = `${uses} ${given.toolchain ?? ''}`.trim();
  if (isUnstable(toolchain))
    return [
      {
        ...step,
        script: `uses: ${toolchain.replace(/@\w{40}/, '')}`,
        obstacle: 'installs an unstable toolchain',
        changesProject: true,
      },
    ];
  return [{ ...step, obstacle: ACTIONS.find(([pattern]) => pattern.test(name))?.[1] ?? ONLY_ON_GITHUB }];
}
