import { basename, join } from 'node:path';
import { type Fact, type Json, textAt } from '../../core/design/records.js';
import { isRecord } from '../../core/system/collections.js';
import { readIfPresent } from '../../core/system/files.js';

const TOOLKITS = ['next', 'nuxt', 'astro', 'react', 'preact', 'vue', 'svelte', 'solid-js', 'lit', 'tailwindcss'];

function manifestOf(folder: string): Json {
  try {
    const value: unknown = JSON.parse(readIfPresent(join(folder, 'package.json')) ?? '{}');
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** Reads facts about the project from its package.json. */
export function factsIn(folder: string): Fact[] {
  const manifest = manifestOf(folder);
  const packages = [manifest.dependencies, manifest.devDependencies].filter(isRecord).flatMap(Object.keys);
  const facts = {
    name: textAt(manifest, 'name'),
    description: textAt(manifest, 'description'),
    homepage: textAt(manifest, 'homepage'),
    toolkit: TOOLKITS.filter((name) => packages.includes(name)).join(', '),
  };
  return [
    ...(facts.name ? [] : [{ name: 'name', value: basename(folder), source: "the folder's name" }]),
    ...Object.entries(facts).flatMap(([name, value]) => (value ? { name, value, source: 'package.json' } : [])),
  ];
}
