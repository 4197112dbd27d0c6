import type { Ecosystem } from '../ecosystem.js';

/** Ruby, with Bundler. Nightyard detects no commands for it. */
export const ruby: Ecosystem = {
  files: { locks: { 'Gemfile.lock': 'Gemfile' }, dependencies: /(^|\/)Gemfile$/ },
  registries: { clients: ['gem'], domains: ['rubygems.org'] },
  toolchain: { versionManagers: { RBENV_ROOT: '.rbenv' } },
};
