import { join, posix } from 'node:path';
import { quoteIfNeeded } from '../../system/command.js';
import {
  BENCHMARKS,
  BUILT_BY_TESTS,
  COVERAGE,
  DEPLOYS,
  INSTALLS_TOOL,
  NOT_INSTALLED,
  REWRITES,
} from '../command-rules.js';
import type { Commands, Ecosystem, ProjectFiles } from '../ecosystem.js';
import { anyLine, anyStart } from '../patterns.js';
import { goTest } from '../results/go.js';
import { inFolder, projectFolders } from '../sub-projects.js';

/** The patterns for all packages of a go.work file's modules, since `./...` stays within one module. */
function packagesOf(work: string): string[] {
  const uses = [...work.replace(/\/\/.*/g, '').matchAll(/^\s*use\s*(?:\(([^)]*)\)|(.+))/gm)];
  return uses
    .flatMap(([, several, one]) => (several ?? one ?? '').split('\n'))
    .map((line) => line.trim().replace(/^["`]|["`]$/g, ''))
    .filter((folder) => folder && !/^(\/|\.\.)/.test(folder))
    .map((folder) => quoteIfNeeded(`./${posix.join(folder, '...')}`));
}

/** The modules below a module that have code of their own. One that only pins tools has none that `go test` would find. */
async function nestedModules({ list }: ProjectFiles): Promise<string[]> {
  const paths = await list('');
  const hasCode = (folder: string) =>
    paths.some((path) => path.startsWith(`${folder}/`) && /(?<!\btools)\.go$/.test(path));
  return projectFolders(paths, go).filter(hasCode);
}

/** Workspaces share unpacked modules, so setup makes sure that no agent has patched one. */
const DOWNLOAD = 'go mod download && go mod verify';
const checksOf = (packages: string) => [`go vet ${packages}`, `go test ${packages}`];

async function detect(files: ProjectFiles): Promise<Commands | null> {
  const { names, read } = files;
  const inWorkspace = names.includes('go.work') ? packagesOf((await read('go.work')) ?? '') : [];
  if (inWorkspace.length === 0 && !names.includes('go.mod')) return null;
  const isVendored = names.includes('vendor') && (await read('vendor/modules.txt')) !== null;
  const nested = inWorkspace.length > 0 ? [] : await nestedModules(files);
  const inNested = (commands: string[]) =>
    nested.flatMap((folder) => commands.map((each) => inFolder(folder, go, each)));
  return {
    setup: [...(isVendored ? [] : [DOWNLOAD]), ...inNested([DOWNLOAD])],
    checks: [...checksOf(inWorkspace.join(' ') || './...'), ...inNested(checksOf('./...'))],
  };
}

export const go: Ecosystem = {
  files: {
    manifests: ['go.work', 'go.mod'],
    locks: { 'go.sum': 'go.mod', 'go.work.sum': 'go.mod' },
    dependencies: /(^|\/)go\.(mod|sum|work|work\.sum)$/,
    tests: /(^|\/)testdata\//,
    checkConfig: /(^|\/)(go\.work|\.golangci\.\w+)$/,
  },
  commands: { detect },
  ci: {
    leftOut: {
      [INSTALLS_TOOL]: /^go (install|get -u) .*\w\.\w+\//,
      [NOT_INSTALLED]: anyStart([
        /golangci-lint|staticcheck|golint|revive|gosec|govulncheck|goimports|gofumpt|gotestsum|ginkgo/,
      ]),
      [BENCHMARKS]: /^go test .*-(bench|fuzz)[ =]/,
      [REWRITES]: /^gofmt .*-w\b|^go (fmt|generate|mod tidy(?! -diff))/,
      [DEPLOYS]: /^goreleaser\b/,
    },
    needless: { [COVERAGE]: /^go tool cov|^goveralls\b/, [BUILT_BY_TESTS]: /^go build(?!.* -o )/ },
    // The manifests' setup downloads the modules, and verifies them too.
    ignored: anyStart([/go (env|list|clean|get|mod (download|verify))/]),
    test: /^(go test)\b/,
    lint: anyStart([/(go vet|gofmt|go mod tidy)/]),
    build: /^(go build)\b/,
    narrowed: /^go (test|vet)\b((?!.* (\.\/\.\.\.|\$\S+)( |$))|.* -(run|short)\b)/,
    ignoredVariables: /^GO(PATH|BIN|PROXY|TOOLCHAIN|111MODULE)=/,
    toolchain: { matrixKey: /^go(lang)?([-_]?ver\w*)?$/i, version: ['go', 'env', 'GOVERSION'] },
  },
  output: {
    failingTests: [
      /^\s*--- FAIL: (\S+)/, // A test
      /^FAIL\s+(\S+)/, // A package
    ],
    notStarted: /^FAIL\s.*\[(setup|build) failed\]$/,
    couldNotRun: anyLine([
      /go: .*(requires go >= |toolchain not available|cannot find GOROOT|-race requires cgo|updates to go\.mod needed)/,
      /(go|\S+\.go:\d+:\d+): .*(reading https?:\S+: [45]\d\d |Get "https?:\S+": |invalid version: |module lookup disabled)/,
      /(go|\S+\.go:\d+:\d+): .*(missing go\.sum entry|no required module provides package|cannot find module providing)/,
      /cgo: C compiler .* not found/,
    ]),
  },
  registries: {
    clients: ['go'],
    domains: ['proxy.golang.org', 'sum.golang.org'],
    variables: ['GOPROXY'],
    settingsFiles: [
      {
        path: '.config/go/env',
        sources: ({ env, config, home }) => [
          env.GOENV,
          join(config, 'go/env'),
          join(home, 'Library/Application Support/go/env'),
        ],
        format: 'env',
        keys: /^(GO(PROXY|NOPROXY|PRIVATE|INSECURE|NOSUMDB|SUMDB|TOOLCHAIN|FLAGS|EXPERIMENT)|CGO_ENABLED)$/,
      },
    ],
  },
  toolchain: {
    programs: ['go'],
    versionManagers: { GOENV_ROOT: '.goenv' },
    variables: [
      ...['GOROOT', 'GOFLAGS', 'GOTOOLCHAIN', 'GOEXPERIMENT', 'CGO_ENABLED'],
      ...['GOPRIVATE', 'GONOPROXY', 'GOINSECURE', 'GONOSUMDB', 'GOSUMDB'],
    ],
  },
  workspace: {
    // On macOS, Go would look for its settings and its build cache under ~/Library.
    variables: (cache, { home }) => ({
      GOENV: join(home, '.config/go/env'),
      GOCACHE: join(cache, 'go-build'),
      GOMODCACHE: join(cache, 'go-modules'),
    }),
  },
  testRunners: [goTest],
  proof: {
    // `go test` compiles even the packages that no test uses.
    language: { files: /\.go$/, failOnLoad: (text) => `${text}\nfunc init() { panic("broken on purpose") }\n` },
    notSource: /(^|\/)doc\.go$/,
    onlyDownloads: /^\W*go mod (download|verify)\W*$/,
    narrow(command, testFiles) {
      const packages = new Set(testFiles.map((path) => `./${posix.dirname(path)}`));
      return /^go test .*\.\/\.\.\./.test(command) ? command.replace('./...', [...packages].join(' ')) : null;
    },
  },
};
