import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { BrowserCheck, Screenshot } from '../ledger/documents.js';
import type { LedgerStore } from '../ledger/store.js';
import { lastBy } from '../system/collections.js';
import { writeAtomically } from '../system/files.js';
import { bullets, prose } from './markdown.js';

const fileOf = (image: string) => `screenshots/${image.replace('image/', '')}.jpg`;

/** Writes a build's screenshots below a folder, and returns their paths. */
export async function writeScreenshots(ledger: LedgerStore, id: string, folder: string): Promise<string[]> {
  const shots = (await ledger.content.all(id, 'spot-check')).flatMap(({ body }) => body.screenshots);
  const images = [...new Set(shots.flatMap(({ before, after }) => (before ? [before, after] : after)))];
  for (const image of images) {
    const file = join(folder, fileOf(image));
    if (existsSync(file)) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeAtomically(file, Buffer.from((await ledger.content.get(id, 'image', image)) ?? '', 'base64'));
  }
  return images.map((image) => join(folder, fileOf(image)));
}

function describe({ task, attempt, outcome, reason, problems, warnings }: BrowserCheck): string[] {
  const lines = bullets([...problems, ...warnings]).map((line) => `  ${line}`);
  return [...bullets([`${task}, attempt ${attempt}: ${outcome}${reason ? `, because ${reason}` : '.'}`]), ...lines];
}

/** Lists every browser check. If links can start from a `root`, it also shows the screenshots of each task's last. */
export async function browserCheckLines(ledger: LedgerStore, id: string, root?: string): Promise<string[]> {
  const checks = (await ledger.content.all(id, 'spot-check')).map(({ body }) => body);
  if (root === undefined) return checks.flatMap(describe);
  if (root && checks.length > 0) await writeScreenshots(ledger, id, root);
  const picture = (label: string, image?: string) => (image ? `![${label}](<${join(root, fileOf(image))}>)` : 'none');
  const row = (task: string, { route, state, width, before, after }: Screenshot) =>
    `| ${prose(`${task}: ${route} ${state && `(${state}) `}at ${width} px`)} | ${picture('Before', before)} | ${picture('After', after)} |`;
  const latest = lastBy(checks, ({ task }) => task);
  const rows = latest.flatMap(({ task, screenshots }) => screenshots.map((shot) => row(task, shot)));
  return [
    ...checks.flatMap(describe),
    ...(rows.length > 0 ? ['', '| Page | Before | After |', '| --- | --- | --- |', ...rows] : []),
  ];
}
