import type { Command } from 'commander';
import { count } from '../../workflows/schemas/vocabulary.js';
import type { InitCommand, InitOptions, InitResult, Nightyard } from '../index.js';
import { type Flags, withCommandOptions } from './builds.js';
import { interruptible } from './interruptible.js';
import { COMMAND, indent, paint, print, safe } from './output.js';

const MARKS = { passed: paint.green('✓'), failed: paint.red('✗'), 'cannot-run': paint.yellow('!') };

function commandLines(heading: string, commands: (InitCommand & Partial<InitResult['checks'][number]>)[]): string[] {
  const lines = commands.flatMap(({ command, source, state, seconds, tests, stoppedBy }) => {
    const counts = tests
      ? `, ${count(tests.passed, 'test')} passed, ${tests.failed} failed, ${tests.skipped} skipped`
      : '';
    const obstacle = stoppedBy ? `stopped at its limit on ${stoppedBy}` : 'cannot run';
    const result = state === 'cannot-run' ? obstacle : `${state} in ${seconds} s${counts}`;
    return [
      `  ${MARKS[state]} ${indent(safe(command), '    ').trimStart()}`,
      paint.dim(`    ${result}; from ${safe(source)}`),
    ];
  });
  return [heading, ...(lines.length > 0 ? lines : ['  none'])];
}

function conclusion({ usable, setup, checks, written }: InitResult): string {
  if ([...setup, ...checks].some(({ stoppedBy }) => stoppedBy)) return 'Until then, a build would stop and ask you.';
  if (checks.length === 0)
    return 'No check was found. In a build, an agent will look for one. To name them yourself, use --check and --setup.';
  if (!usable)
    return 'These commands cannot all run here. Install what they lack, or name others with --setup and --check. Otherwise a build will have an agent look for a way, and then ask you.';
  const failing = checks.some(({ state }) => state === 'failed')
    ? 'A check fails already. A build can go ahead, but it cannot end verified unless that check passes.\n'
    : '';
  const saved = written ? `Saved in ${safe(written)}.\n` : '';
  return `${failing}${saved}To start a build with these commands: ${COMMAND} run "GOAL" --repo PATH`;
}

function initView(result: InitResult): string {
  const leftOut = result.leftOut.map(({ command, reason }) => [
    safe(command.split('\n')[0] ?? ''),
    paint.dim(safe(reason)),
  ]);
  return [
    '',
    ...commandLines('Setup', result.setup),
    ...commandLines('Checks', result.checks),
    ...(leftOut.length > 0 ? ['Left out', ...leftOut.map(([command, reason]) => `  - ${command}\n    ${reason}`)] : []),
    '',
    ...result.advice.map(safe),
    conclusion(result),
  ].join('\n');
}

export function addInitCommand(program: Command, yard: Nightyard): void {
  const init = program
    .command('init')
    .description("find a repository's setup and checks, and run them in the sandbox; needs no model")
    .option('--repo <path|url>', 'the repository (default: here)');
  withCommandOptions(init)
    .option('--sandbox <mode>', 'auto or none')
    .option('--write', "save the commands in the repository's nightyard.json")
    .action(({ check: checks, ...flags }: Flags<InitOptions>) =>
      interruptible(async (signal) => {
        const result = await yard.init({ ...flags, checks, signal });
        print(result, initView);
        return result.usable;
      }),
    );
}
