import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';

// Reads the recordings of released versions. test/fixtures/README.md describes their files.

export const RELEASES = readdirSync('test/fixtures', { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);

export const fixturePath = (release, name) => resolve('test/fixtures', release, name);

/** The oldest recording lacks some kinds of file. */
export const releasesWith = (name) => RELEASES.filter((release) => existsSync(fixturePath(release, name)));

export function readFixture(release, name) {
  const bytes = readFileSync(fixturePath(release, name));
  return `${name.endsWith('.br') ? brotliDecompressSync(bytes) : bytes}`;
}

/** A release's workflow histories, in Temporal's JSON format. The oldest recording has a file for each. */
export function recordedHistories(release) {
  const folder = fixturePath(release, 'histories');
  return existsSync(folder)
    ? readdirSync(folder).map((name) => JSON.parse(readFixture(release, `histories/${name}`)))
    : JSON.parse(readFixture(release, 'histories.json.br'));
}

/** The attributes of a history's events of one type, such as `activityTaskScheduled`. */
export const eventsOf = (history, type) => history.events.flatMap((event) => event[`${type}EventAttributes`] ?? []);

export const startOf = (history) => eventsOf(history, 'workflowExecutionStarted')[0];

const textOf = ({ data }) => `${Buffer.from(data, 'base64')}`;

/** The first value in a list of payloads, such as an activity's input. */
export const firstValue = (list) => list?.payloads?.[0]?.data && JSON.parse(textOf(list.payloads[0]));

/** Returns a copy of the history in which `change` has rewritten the text of each payload. */
export const mapPayloads = (history, change) =>
  JSON.parse(JSON.stringify(history), (_, value) =>
    value?.metadata?.encoding && value.data
      ? { ...value, data: Buffer.from(change(textOf(value))).toString('base64') }
      : value,
  );
