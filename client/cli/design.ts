import type { Command } from 'commander';
import { count } from '../../workflows/schemas/vocabulary.js';
import { openInBrowser } from '../dashboard/browser.js';
import { DesignContext, type DesignOptions, type Nightyard } from '../index.js';
import { COMMAND, format, print, printProgress, safe } from './output.js';

function warn(warnings: string[], advice = `\`${COMMAND} design\` offers to reconcile them.`): void {
  if (warnings.length > 0) printProgress([...warnings, advice].join(' '));
}

/** The commands of a project's design context. */
export function addDesignCommands(program: Command, yard: Nightyard): void {
  const context = () => new DesignContext(design.opts<{ repo?: string }>().repo);

  const design: Command = program
    .command('design')
    .description("open the project's design interview, or the document that it made, in the browser")
    .option('--repo <path>', "the project's folder (default: here)")
    .option('--budget <usd>', 'the cap for each batch of edits (default: 1)')
    .option('--model <name>', 'the model that reconciles DESIGN.md and PRODUCT.md')
    .option('--price <in,out>', "the model's price in dollars per million tokens, or 0 if it is free")
    .option('--sandbox <mode>', 'auto or none (default: auto)')
    .action(async ({ repo: _, ...options }: DesignOptions & { repo?: string }) => {
      const opened = await context().open(yard, { ...options, onProgress: printProgress });
      if (opened.problem)
        printProgress(`The interview works, but no agent can reconcile the documents yet. ${opened.problem}`);
      warn(opened.warnings, 'The page shows what you can do.');
      if (!format.json) openInBrowser(opened.url, yard.installation.env);
      print(opened, () => `The design of ${safe(opened.repo)}:\n${opened.url}`);
    });

  design
    .command('export')
    .description('write the design context as Markdown, and as a bundle for another project')
    .action(async () => {
      const exported = await context().export();
      print(exported, ({ markdown, bundle }) => safe(`${markdown}\n${bundle}`));
      warn(exported.warnings);
    });

  design
    .command('import')
    .description('rebuild the design context from a bundle')
    .argument('<file>', 'the JSON file that export wrote, or - for stdin')
    .action(async (file: string) => {
      const imported = await context().import(file);
      const { store, files, written, kept, backup } = imported;
      const lines = [
        `Imported ${count(files.length, 'file')} into ${store}.`,
        written.length > 0 && `Wrote ${written.join(' and ')}.`,
        kept.length > 0 && `Kept the project's own ${kept.join(' and ')}.`,
        backup && `The earlier context is saved as ${backup}.`,
      ];
      print(imported, () => safe(lines.filter(Boolean).join('\n')));
      warn(imported.warnings);
    });
}
