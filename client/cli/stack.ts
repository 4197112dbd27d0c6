import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { isAlive } from '../../core/system/processes.js';
import { ensureServerPrograms, isStackUp } from '../../worker/stack/control.js';
import { buildLink } from '../../worker/stack/dashboard.js';
import { assertNotLater, readStack, servicesOf } from '../../worker/stack/record.js';
import { supervise } from '../../worker/stack/supervisor.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import { openInBrowser } from '../dashboard/browser.js';
import { type DoctorOptions, InputError, type Nightyard } from '../index.js';
import { COMMAND, print, printProgress } from './output.js';
import { doctorView, stackView } from './views.js';

/** The commands that run and look after the local stack. */
export function addStackCommands(program: Command, yard: Nightyard): void {
  const { installation } = yard;
  const showStack = async () => print(await yard.up(), stackView);

  async function superviseHere(): Promise<void> {
    if (isAlive(readStack(installation).processes.supervisor))
      throw new InputError(`The stack is running already. Stop it with \`${COMMAND} down\` first.`);
    assertNotLater(readStack(installation));
    if (servicesOf(installation).length === 0)
      throw new InputError('There is nothing to run: the servers are your own, and NIGHTYARD_LOCAL_WORKER is off.');
    await ensureServerPrograms(installation, printProgress);
    const stop = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => stop.abort());
    const supervising = supervise(installation, stop.signal).finally(() => stop.abort());
    try {
      for (; !isStackUp(installation) && !stop.signal.aborted; await sleep(50)) {
        const { problem, processes } = readStack(installation);
        if (problem && processes.supervisor?.pid === process.pid) throw new Error(problem);
      }
      if (!stop.signal.aborted) await showStack();
      await yard.close();
    } catch (error) {
      stop.abort();
      throw error;
    } finally {
      await supervising;
    }
  }

  program
    .command('up')
    .description('start Postgres, Temporal, the worker and the dashboard, installing what is missing')
    .option('--foreground', 'run the stack in this process, until Ctrl-C or SIGTERM')
    .action(({ foreground }: { foreground?: boolean }) => (foreground ? superviseHere() : showStack()));

  program
    .command('open')
    .description('open the dashboard in a browser, and print its link')
    .argument('[build]', 'the build to show')
    .action(async (build?: string) => {
      if (!installation.hasWorker)
        throw new InputError('The dashboard runs beside the local worker. Unset NIGHTYARD_LOCAL_WORKER to have one.');
      if (build !== undefined) await yard.status(build);
      const { dashboard } = await yard.up();
      if (!dashboard)
        throw new Error(`The dashboard is not running. \`${COMMAND} down\` and \`${COMMAND} up\` restart it.`);
      const link = (build !== undefined && buildLink(installation, build, { withToken: true })) || dashboard;
      if (!openInBrowser(link, installation.env)) printProgress('No browser was found. Open this link in one:');
      print({ dashboard: link }, () => link);
    });

  program
    .command('down')
    .description('stop the local stack; unfinished builds continue at the next start')
    .action(async () => {
      const stopped = await yard.down();
      print({ stopped }, () =>
        stopped ? 'Stopped. Unfinished builds continue at the next start.' : 'Nothing was running.',
      );
    });

  program
    .command('doctor')
    .description('check what Nightyard needs, and say how to fix what is missing')
    .option('--model [name]', "also try each tier's model, or the one named, for less than a cent in all")
    .option('--price <in,out>', "the model's price in dollars per million tokens, or 0 if it is free")
    .option('--agent <name>', 'also start this outside agent in the sandbox (default: the one that the settings name)')
    .action(async (options: DoctorOptions) => {
      const checks = await yard.doctor(options);
      const ok = checks.every((check) => check.ok);
      print({ ok, checks }, () => doctorView(checks));
      process.exitCode = ok ? 0 : 1;
    });

  program
    .command('gc')
    .description('give back disk space, and remove the stored keys of ended builds')
    .option('--all', 'also remove the caches that make later builds quick')
    .action(async ({ all = false }: { all?: boolean }) => {
      const cleared = await yard.gc({ all });
      print({ cleared }, () => `Cleaned up after ${count(cleared.length, 'finished build')}.`);
    });
}
