import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DesignStore, STORE } from '../../core/design/store.js';
import { until } from './world.js';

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

/** As a German owner's editor on Windows might save it. */
export const GERMAN = `\uFEFF---
title: Gestaltung
---
# Werkzeugschuppen

Siehe issue #412: der Text auf Karten.

## Farben

| Rolle | Wert | Einsatz |
|---|---|---|
| Hauptfarbe | #0a7d3b | Knöpfe und Verweise |
| Warnung | #b45309 | Überfällige Ausleihen |

## Schrift

Überschriften: Zilla Slab

## Preise

Für immer kostenlos.

### Spenden

寄付は歓迎します。 التبرعات مرحب بها

## Regeln

${Array.from({ length: 300 }, (_, at) => `- Regel ${at}: Jedes Werkzeug kommt sauber zurück.`).join('\n')}
`.replaceAll('\n', '\r\n');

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

/** The routes behind the link to a project's page. */
export function routesAt(url) {
  const { origin, searchParams } = new URL(url);
  const base = `${origin}/api/design/${searchParams.get('project')}`;
  const headers = { authorization: `Bearer ${searchParams.get('token')}` };
  const ask = async (path, body?) =>
    (await fetch(base + path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) })).json();
  return { ask, ended: () => until(async () => [await ask('')].find(({ locked }) => !locked), 200) };
}
