import type { Command } from 'commander';
import { messageOf } from '../../core/system/errors.js';
import { ensureProgram } from '../../worker/stack/install.js';
import { SANDBOX_PROGRAMS } from '../../worker/stack/sandbox.js';
import { probeSandbox } from '../../worker/stack/sandbox-probe.js';
import { dollars } from '../../workflows/schemas/vocabulary.js';
import type { Nightyard } from '../index.js';
import { Session } from '../session.js';
import { workerOptions } from '../settings/worker.js';
import { print, printProgress } from './output.js';

/** The commands for running Nightyard for many people. */
export function addTeamCommands(program: Command, yard: Nightyard): void {
  const { installation } = yard;

  program
    .command('worker')
    .description('run a worker alone, in the foreground')
    .action(async () => {
      const options = await workerOptions(installation);
      // Connecting first lets the error name a wrong address and the variable that holds it.
      if (installation.databaseUrl) await (await Session.connect(installation)).close();
      else await yard.up();
      // A build with `--sandbox none` needs no sandbox, so a problem here is only a warning.
      try {
        for (const name of SANDBOX_PROGRAMS) await ensureProgram(installation, name, printProgress);
        const problem = await probeSandbox(installation, options.credentials.user);
        if (problem) printProgress(problem);
      } catch (error) {
        printProgress(messageOf(error));
      }

      const { DefaultLogger, Runtime } = await import('@temporalio/worker');
      class Logger extends DefaultLogger {
        // The host's own queue is meant to have activities only.
        override warn(message: string, meta?: Record<string, unknown>): void {
          if (!message.startsWith('No workflows registered')) super.warn(message, meta);
        }
      }
      Runtime.install({ logger: new Logger('WARN') });
      const { startWorker } = await import('../../worker/worker.js');
      const { name, metrics, draining, stopped } = await startWorker(installation, options);
      draining.addEventListener('abort', () => {
        printProgress('Draining: the current work will finish first. A second signal stops the worker at once.');
        for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => process.exit(1));
      });
      const where = metrics ? `, with /health and /metrics at http://${metrics}` : '';
      print({ pid: process.pid, name, metrics }, () => `The worker is running as ${name}${where}. Ctrl-C stops it.`);
      await stopped;
    });

  program
    .command('daily-cap')
    .description('show or set the most that all builds together may spend in a day')
    .argument('[usd]', 'the cap, or "off"')
    .action(async (usd?: string) => {
      const day = await yard.dailyCap(usd);
      const cap = day.capUsd === null ? 'There is no daily cap.' : `The daily cap is ${dollars(day.capUsd)}.`;
      print(day, () => `${cap} All builds have spent ${dollars(day.spentUsd)} since 00:00 UTC.`);
    });
}
