import type { Ecosystem } from '../ecosystem.js';

/** PHP, with Composer. Nightyard detects no commands for it. */
export const php: Ecosystem = {
  files: { locks: { 'composer.lock': 'composer.json' } },
  registries: { domains: ['packagist.org'] },
};
