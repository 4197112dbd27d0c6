import { parse } from 'node:path';
import { DesignStore, FOLDERS, isMedia } from '../../core/design/store.js';
import { InputError } from '../errors.js';
import { megabytes } from '../input/text.js';
import { bundledFontAt } from './directions/typefaces.js';

export const MAX_UPLOAD_BYTES = 4 * 2 ** 20;
/** The limit for all files together. A bundle has room for this much and the two documents. */
const MAX_MEDIA_BYTES = 20 * 2 ** 20;

/** Uploads wait here until the interview is submitted, or edits are applied. */
const WAITING = DesignStore.runtime('uploads');

export type UploadKind = keyof typeof FOLDERS;

/** For each extension, the MIME type and the bytes with which such a file begins. */
const TYPES: Record<UploadKind, Record<string, [mime: string, start: RegExp]>> = {
  asset: {
    png: ['image/png', /^\x89PNG\r\n/],
    jpg: ['image/jpeg', /^\xff\xd8\xff/],
    webp: ['image/webp', /^RIFF.{4}WEBP/s],
    svg: ['image/svg+xml', /^(?:\xef\xbb\xbf)?\s*(?:<(?:\?xml|!--|!DOCTYPE svg).*)?<svg[\s>]/s],
  },
  font: {
    woff2: ['font/woff2', /^wOF2/],
    woff: ['font/woff', /^wOFF/],
    otf: ['font/otf', /^OTTO/],
    ttf: ['font/ttf', /^\0[^\0]\0\0\0|^true\0/],
  },
};
const WANTED = { asset: 'a PNG, JPEG, WebP or SVG image', font: 'a WOFF2, WOFF, OTF or TTF font' };

function typeOf(kind: UploadKind, content: Buffer): { extension: string; mime: string } | undefined {
  const start = content.toString('latin1', 0, 4096);
  const found = Object.entries(TYPES[kind]).find(([, [, pattern]]) => pattern.test(start));
  return found && { extension: found[0], mime: found[1][0] };
}

export const tooLarge = (): InputError =>
  new InputError(`The file is over the limit of ${megabytes(MAX_UPLOAD_BYTES)}. Choose a smaller one.`);

/** The file's type is detected from its content, never from its name. */
export function addUpload(store: DesignStore, kind: UploadKind, name: string, content: Buffer): void {
  if (content.length > MAX_UPLOAD_BYTES) throw tooLarge();
  const type = typeOf(kind, content);
  if (!type) throw new InputError(`${name.slice(0, 80)} is not ${WANTED[kind]}. Convert it, or choose another.`);
  const stem = (parse(name).name.match(/[\p{L}\p{N}]+/gu) ?? [kind]).join('-').slice(0, 40);
  const wanted = `${FOLDERS[kind]}/${stem}.${type.extension}`;
  const path = bundledFontAt(wanted.toLowerCase()) ? `${FOLDERS[kind]}/${stem}-own.${type.extension}` : wanted;
  const others = mediaOf(store).filter((each) => each.path !== path);
  if (others.reduce((sum, { bytes }) => sum + bytes, content.length) > MAX_MEDIA_BYTES)
    throw new InputError(`Logos and fonts may take ${megabytes(MAX_MEDIA_BYTES)} in all. Remove one first.`);
  store.write(`${WAITING}/${path}`, content);
}

/** Returns whether there was such an upload. */
export function dropUpload(store: DesignStore, path: string): boolean {
  const isWaiting = waiting(store).includes(path);
  if (isWaiting) store.remove(`${WAITING}/${path}`);
  return isWaiting;
}

export const dropUploads = (store: DesignStore): void => store.remove(WAITING);

const waiting = (store: DesignStore) => store.list(WAITING).map((path) => path.slice(WAITING.length + 1));

/** Reads an image or a font by its path in the store. A waiting upload hides a stored file of the same path. */
export function readMedia(store: DesignStore, path: string) {
  const content = isMedia(path) ? (store.read(`${WAITING}/${path}`) ?? store.read(path)) : null;
  const kind: UploadKind = path.startsWith(`${FOLDERS.font}/`) ? 'font' : 'asset';
  const type = content && typeOf(kind, content);
  return content && type ? { content, kind, mime: type.mime } : undefined;
}

export interface Medium {
  path: string;
  kind: UploadKind;
  bytes: number;
  /** It is not in the store yet. */
  waiting: boolean;
}

/** The user's own logos and fonts, with those that wait first. */
export function mediaOf(store: DesignStore): Medium[] {
  const fresh = waiting(store);
  return [...new Set([...fresh, ...store.paths()])].flatMap((path) => {
    const found = !bundledFontAt(path) && readMedia(store, path);
    return found ? { path, kind: found.kind, bytes: found.content.length, waiting: fresh.includes(path) } : [];
  });
}

export function storeUploads(store: DesignStore): void {
  for (const path of waiting(store)) {
    const found = readMedia(store, path);
    if (found) store.write(path, found.content);
  }
  dropUploads(store);
}
