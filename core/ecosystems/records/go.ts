import { join } from 'node:path';
import type { Ecosystem } from '../ecosystem.js';
import { goTest } from '../results/go.js';

export const go: Ecosystem = {
  files: {
    manifests: ['go.mod'],
    locks: { 'go.sum': 'go.mod' },
    dependencies: /(^|\/)go\.(mod|sum)$/,
    tests: /(^|\/)testdata\//,
  },
  commands: {
    // Workspaces share unpacked modules, so setup makes sure that no agent has patched one.
    detect: async ({ names }) =>
      names.includes('go.mod')
        ? { setup: ['go mod download && go mod verify'], checks: ['go vet ./...', 'go test ./...'] }
        : null,
  },
  output: {
    failingTests: [
      /^\s*--- FAIL: (\S+)/, // A test
      /^FAIL\s+(\S+)/, // A package
    ],
  },
  registries: {
    clients: ['go'],
    domains: ['proxy.golang.org', 'sum.golang.org'],
    variables: ['GOPROXY'],
    settingsFiles: [
      {
        path: '.config/go/env',
        sources: ({ config }) => [join(config, 'go/env')],
        format: 'env',
        keys: /^GO(PROXY|PRIVATE|NOSUMDB|SUMDB)$/,
      },
    ],
  },
  toolchain: {
    programs: ['go'],
    variables: ['GOROOT', 'GOFLAGS', 'GOPRIVATE', 'GONOSUMDB', 'GOSUMDB', 'GOTOOLCHAIN'],
  },
  workspace: { variables: (cache) => ({ GOMODCACHE: join(cache, 'go-modules') }) },
  testRunners: [goTest],
};
