import type { Ecosystem } from '../ecosystem.js';

/** Ruby, with Bundler. Nightyard detects no commands for it. */
export const ruby: Ecosystem = {
  files: { locks: { 'Gemfile.lock': 'Gemfile' }, dependencies: /(^|\/)Gemfile$/ },
  ci: {
    test: /^(rake)( (test|spec)\S*)?$|^(rspec)\b/,
    lint: /^(rubocop|standardrb)\b/,
    launcher: /^bundle exec /,
    setupFor: (command) => (command.startsWith('bundle exec ') ? ['bundle install'] : []),
  },
  registries: { clients: ['gem'], domains: ['rubygems.org'] },
  toolchain: { versionManagers: { RBENV_ROOT: '.rbenv' } },
};
