import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DesignStore, STORE } from '../../core/design/store.js';

export const DESIGN = `# Toolshed design notes

Our founder drew the first sign by hand, and we still follow it.

## Colours

- Primary: #0a7d3b, the deep green of the shed's door
- Background: #faf7f0

## Typography

- Headings: Zilla Slab
- Body: Inter

## Motion

Nothing moves unless it is touched.
`;

export const PRODUCT = `# Toolshed

Borrow a tool from a neighbour.

## Target users

Tenants without a shed.

## Voice and tone

Plain and neighbourly.

## Pricing

Free for ever.
`;

/** A project's folder. Markdown files go at its root, and all others in its store. */
export function project(world, files = {}, name = 'project') {
  const folder = world.path(name);
  mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path.endsWith('.md') ? '' : STORE, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
  return new DesignStore(folder);
}
