import { dirname } from 'node:path';
import { findIn, foldersOf } from '../../../core/system/find-program.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MAC_APPS = ['Chromium', 'Google Chrome'];

/** Without these, Chromium calls its maker's servers at every start. */
export const QUIET_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function findChromium(path: string | undefined): string | undefined {
  const onPath = NAMES.map((name) => findIn(foldersOf(path), name));
  const apps = MAC_APPS.map((name) => findIn([`/Applications/${name}.app/Contents/MacOS`], name));
  return [...onPath, ...apps].find(Boolean);
}

/** The folder that holds a browser's own files. On a Mac that is the whole app, whose frameworks lie apart from its program. */
export const browserFolder = (program: string): string =>
  /^.*?\.app(?=\/Contents\/)/.exec(program)?.[0] ?? dirname(program);
