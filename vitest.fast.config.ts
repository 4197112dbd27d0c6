import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import all from './vitest.config.js';

// `npm run test:fast` runs every test file that needs no Nightyard stack. Those that need one use support/world.ts.
const include = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .map((name) => `test/${name}`)
  .filter((file) => file.endsWith('.test.ts') && !readFileSync(file, 'utf8').includes('support/world.js'));

export default defineConfig({ test: { ...all.test, include, globalSetup: [] } });
