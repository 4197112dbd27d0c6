import type { Command } from 'commander';
import type { InstalledService, Nightyard } from '../index.js';
import { COMMAND, print } from './output.js';

export function serviceView({ manager, file, command, lingers }: InstalledService): string {
  if (!manager)
    return [
      'Nothing was installed, because this machine has neither systemd for your user nor launchd.',
      `After a reboot, run \`${COMMAND} up\`. To have cron do that, add this line with \`crontab -e\`:`,
      // In a crontab, a percent sign ends the command.
      `  @reboot ${command.replaceAll('%', '\\%')}`,
    ].join('\n');
  const lingering = lingers
    ? 'Lingering is on, so it starts at boot too, and goes on when you log out.'
    : 'To start it at boot, and keep it running when you log out, turn on lingering: loginctl enable-linger';
  return [
    `Wrote ${file}.`,
    `From now on, ${manager} starts the stack when you log in. To start it now: ${COMMAND} up`,
    ...(manager === 'systemd' ? [lingering] : []),
  ].join('\n');
}

export function addServiceCommands(program: Command, yard: Nightyard): void {
  const service = program.command('service').description('start the stack at login, so that builds outlast a reboot');

  service
    .command('install')
    .description('write and enable a systemd user unit or a launchd agent; exits with 1 if there is neither')
    .action(async () => {
      const installed = await yard.service().install();
      print(installed, serviceView);
      if (!installed.manager) process.exitCode = 1;
    });

  service
    .command('uninstall')
    .description('remove it; a stack that is running goes on')
    .action(async () =>
      print(await yard.service().uninstall(), ({ removed }) =>
        removed
          ? `Removed ${removed}. A stack that is running goes on until \`${COMMAND} down\`.`
          : 'No service was installed.',
      ),
    );
}
