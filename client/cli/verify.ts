import { type Command, Option } from 'commander';
import { proofAsMarkdown } from '../../core/reports/proof.js';
import { holds, listDetails, listNotes } from '../../workflows/rules/proof.js';
import { InputError, type Nightyard, type VerifyOptions, type VerifyResult } from '../index.js';
import { collect, type Flags, withCommandOptions } from './builds.js';
import { interruptible } from './interruptible.js';
import { format, indent, oneLine, paint, print, printProgress, safe } from './output.js';

const MOST_LISTED = 8;

function verifyView(result: VerifyResult): string {
  const { level, summary, compared, checks } = result;
  const lists = listDetails(result).flatMap(({ heading, items }) => [
    '',
    heading,
    ...items.slice(0, MOST_LISTED).map((item) => `  ${oneLine(item)}`),
    ...(items.length > MOST_LISTED ? [paint.dim(`  and ${items.length - MOST_LISTED} more, which --json lists`)] : []),
  ]);
  const tip = compared.uncommitted ? 'the uncommitted changes' : compared.tip.slice(0, 7);
  const notes = [
    ...listNotes(result),
    `Compared ${tip} with ${compared.base.slice(0, 7)}. Checks: ${oneLine(checks.join('; ')) || 'none'}`,
    ...(level === 'weakened' ? ['If a test was removed on purpose, name it with --retire.'] : []),
  ];
  return ['', (holds(level) ? paint.green : paint.red)(summary), ...lists, '', ...notes.map(paint.dim)].join('\n');
}

export function addVerifyCommand(program: Command, yard: Nightyard): void {
  const verify = program
    .command('verify')
    .description('show whether the tests prove a branch, a commit or your uncommitted changes; needs no model')
    .argument('[ref]', 'a branch or commit (default: the checkout, with its uncommitted changes)')
    .option('--base <ref>', 'what to compare with (default: the merge base with the default branch)')
    .option('--repo <path|url>', 'the repository (default: here)')
    .addOption(new Option('--require <level>', 'the lowest level that exits with 0').choices(['passing', 'proven']))
    .option('--retire <pattern>', 'accept the loss of the tests whose names contain this (repeatable)', collect)
    .option('--markdown', 'print the proof as Markdown, for a pull request');
  type Given = Flags<VerifyOptions> & { require?: string; markdown?: boolean };
  withCommandOptions(verify)
    .option('--sandbox <mode>', 'auto or none')
    .action((ref: string | undefined, { check: checks, require: required, markdown, ...flags }: Given) =>
      interruptible(async (signal) => {
        if (markdown && format.json) throw new InputError('Choose one of --json and --markdown.');
        const result = await yard.verify({ ...flags, ref, checks, signal });
        for (const { command, output, advice } of result.faults)
          printProgress(['', `$ ${command}`, indent(output), ...advice].join('\n'));
        print(result, markdown ? (proof) => safe(proofAsMarkdown(proof)) : verifyView);
        return required === 'proven' ? result.level === 'proven' : holds(result.level);
      }),
    );
}
