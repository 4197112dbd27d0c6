import { homedir, hostname } from 'node:os';
import { expect } from 'vitest';
import { mapPayloads } from '../fixtures.js';

// A fixture is committed, so it must say nothing about the machine on which it was recorded.

const literal = (text) => text.replace(/[^\w/]/g, '\\$&');

/** Temporal names a client `PID@HOST` and a queue `HOST:UUID`, and Nightyard names a worker `HOST/ID`. */
const HOST = new RegExp(
  `(?<=\\w@)${literal(hostname())}|(?<![\\w/])${literal(hostname())}(?=/[0-9a-f]{4}\\b)|${literal(hostname())}(?=:[0-9a-f]{8}-)`,
  'g',
);

/** The hosts that may be named: loopback, names reserved for examples, and names that the product's own text holds. */
const HARMLESS = /^(127\.0\.0\.1|localhost|.*\.(invalid|example)|(www\.)?w3\.org|json-schema\.org)$/;

/** Fails if the text holds a path of this machine, its name, or the address of a server such as a package registry. */
export function expectPortable(text) {
  const paths = [process.cwd(), `${homedir()}/`, 'nightyard-test-'].filter((path) => text.includes(path));
  const servers = [...text.matchAll(/https?:\/\/([\w.-]+)/g)].map(([, host]) => host);
  expect([...paths, ...(text.match(HOST) ?? []), ...new Set(servers.filter((host) => !HARMLESS.test(host)))]).toEqual(
    [],
  );
  return text;
}

/** Puts placeholders in a text. A test fills in `@FOLDER@` and `@ENDPOINT@` when it loads a ledger. */
export const portable = (text, { folder, root }) =>
  expectPortable(
    text
      .replaceAll(folder, '@FOLDER@')
      .replaceAll(root, '@FOLDER@')
      .replaceAll(process.cwd(), '@PACKAGE@')
      .replace(HOST, 'recorder')
      .replace(/http:\/\/127\.0\.0\.1:\d+\/v1/g, '@ENDPOINT@'),
  );

/** Does the same for a history, whose payloads are in base64. */
export const portableHistory = (history, places) =>
  JSON.parse(portable(JSON.stringify(mapPayloads(history, (text) => portable(text, places))), places));

/** Overwrites the host's name and the scratch folder in a file. The length stays, so that a database stays valid. */
export function maskInPlace(bytes, root) {
  const mask = (text) => text.replace(/[^/]/g, 'x');
  return Buffer.from(bytes.toString('latin1').replace(HOST, mask).replaceAll(root, mask), 'latin1');
}
