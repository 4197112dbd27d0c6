import { describeMessage, isPinned, type TranscriptEntry } from '../../core/models/transcript.js';
import { tag } from '../roles/prompt.js';
import { briefingOf } from '../roles/role.js';
import type { Prompt } from './prompt.js';

const GO_ON =
  'You were interrupted, and whatever you had running was stopped. Check what your last step did, and go on with the task.';
const TAKE_OVER =
  'Work on this task began in a session that cannot be continued. Its log is below. Look at the files as they are now, and go on from there.';
const LOGGED_CHARACTERS = 1000;

const isOurs = ({ message }: TranscriptEntry) => message.role === 'system' || message.role === 'user';
const textsOf = (entries: TranscriptEntry[]) => entries.map(({ message }) => message.text);

/**
 * What to send a session, given the keys of the messages that it has been `told`. `keys` are the ones that it has afterwards.
 * A crash leaves it open whether the last turn arrived, so that is sent again. The brief is too long for that, and counts as
 * told if the agent has `replayed` it.
 */
export async function nextTurn({ build, input }: Prompt, entries: TranscriptEntry[], told: string[], replayed: string) {
  const pending = entries.filter((entry) => isOurs(entry) && !told.includes(entry.key));
  const keys = pending.map(({ key }) => key);
  const brief = entries.slice(0, 2);
  const isFeedback = ({ key }: TranscriptEntry) => key.startsWith(`${input.turn}/notice/`);

  if (told.length > 0 || textsOf(brief).every((text) => replayed.includes(text))) {
    const sent = pending.filter((entry) => !brief.includes(entry));
    const hasBegun = entries.some((entry) => !isOurs(entry) && entry.key.startsWith(`${input.turn}/`));
    const wasCutOff = hasBegun || !sent.some(isFeedback);
    return { keys, sent, text: [...textsOf(sent), ...(wasCutOff ? [GO_ON] : [])].join('\n\n') };
  }
  const past = entries
    .slice(0, entries.findLastIndex((entry) => !isOurs(entry)) + 1)
    .filter((entry) => !isPinned(entry) && !isFeedback(entry));
  const log = past.map(({ message }) => describeMessage(message, LOGGED_CHARACTERS)).join('\n');
  const parts = [
    ...textsOf(pending.filter(isPinned)),
    ...(log ? [TAKE_OVER, tag('log', await build.excerpt(log, briefingOf(build, input.agent).share / 2))] : []),
    ...textsOf(pending.filter((entry) => !isPinned(entry) && !past.includes(entry))),
  ];
  return { keys, sent: pending, text: parts.join('\n\n') };
}
