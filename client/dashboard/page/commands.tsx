import { ABOUT_EXPERIMENTS } from '../../../workflows/rules/proof.js';
import type { RunningCommand } from '../../../workflows/schemas/status.js';
import { elapsed } from '../../../workflows/schemas/vocabulary.js';
import { capital, firstLine } from './format.js';
import { Panel, Signal } from './parts.js';

/** The setup commands and checks that are running, with their last lines, and the proof's experiments. */
export const RunningCommands = ({ commands }: { commands: RunningCommand[] }) => (
  <Panel title="Running now">
    <ul class="commands">
      {commands.map(({ kind, command, task, startedAt, seconds, lastLines }) => (
        <li key={`${task} ${startedAt}`}>
          <p class="row">
            <Signal state="running">{`${capital(kind)}${task ? ` for ${task}` : ''}`}</Signal>
            <code class="verbatim">{firstLine(command, 200)}</code>
            <small>{elapsed(seconds)}</small>
          </p>
          {kind === 'experiment' ? (
            <p class="quiet">{ABOUT_EXPERIMENTS}</p>
          ) : (
            <pre>{lastLines.join('\n') || 'It has printed nothing yet.'}</pre>
          )}
        </li>
      ))}
    </ul>
  </Panel>
);
