import type { CommandRules } from './ecosystem.js';
import { anyStart } from './patterns.js';

// The reasons for leaving out a command of a repository's CI, and the rules that all ecosystems share.

export const DEPLOYS = 'publishes or deploys';
export const INSTALLS_TOOL = 'installs a toolchain or a tool';
export const BENCHMARKS = 'fuzzes or benchmarks';
export const REWRITES = 'rewrites files';
export const DOCUMENTS = 'builds the documentation';
export const PACKAGES = 'packages the project';
export const AUDITS = 'asks an outside service about dependencies';
export const COVERAGE = 'reports or uploads coverage';
export const BUILT_BY_TESTS = 'builds what the tests build anyway';
export const NOT_INSTALLED = 'uses a tool that the project does not install';
export const KEEPS_RUNNING = 'keeps running until it is stopped';

/** The rules for calls that belong to no ecosystem. */
export const COMMON_RULES = {
  leftOut: {
    'needs sudo': anyStart([/sudo|su/]),
    'needs Docker': anyStart([/docker(-compose)?|podman|buildah|kind|minikube/]),
    'installs system packages': anyStart([/apt(-get)?|apk|dnf|yum|pacman|zypper|brew|choco|snap/]),
    [INSTALLS_TOOL]: anyStart([/(conda|mamba|micromamba|asdf|mise|sdk|gem) (install|create|env|update)|nix(-\w+)?/]),
    [DEPLOYS]: anyStart([
      /gh|glab|aws|gcloud|az|kubectl|helm|vercel|netlify|flyctl|heroku|scp|ssh|git (push|commit|tag)/,
    ]),
    [BENCHMARKS]: anyStart([/hyperfine|valgrind|afl-\S+/]),
    [NOT_INSTALLED]: anyStart([/pre-commit|prek|shellcheck|actionlint|hadolint|typos|clang-(format|tidy)\S*|cppcheck/]),
    [KEEPS_RUNNING]: /\s--watch(All)?(\s|=true|$)/,
  },
  needless: {
    [COVERAGE]: anyStart([/(\S*\/)?(codecov\S*|coveralls|cc-test-reporter|sonar-scanner)|lcov|genhtml|gcovr?/]),
    'downloads from the internet': anyStart([/curl|wget/]),
    'compares the files with the last commit': anyStart([/git (--no-pager )?(diff\S*|status)/]),
  },
  ignored: anyStart([
    /echo|printf|cat|ls|pwd|env$|printenv|set|shopt|trap|exit|return|true|false|:|\[|test|which|type|command|date|uname|whoami/,
    /tee|grep|head|tail|sort|uniq|wc|tr|cut|awk|jq|find|tree|sleep|nproc|df|du|ulimit|dirname|basename|cd|export|local|read/,
    /git (config|log|fetch|rev-parse|ls-files|describe|show|branch|submodule)|\S+( \S+)? (--version|-version|--help)$|\S+ (-[vV]|version)$/,
  ]),
  build: /^(cc|c\+\+|gcc|g\+\+|clang(?:\+\+)?|gfortran|javac|rustc) /,
  changesProject: anyStart([/git (-C \S+ )?(clone|init|checkout|switch|apply|reset|merge)|sed (\S+ )*-i\S*|patch/]),
  launcher: /^(time|exec|nice|xvfb-run( -\S+)*|timeout( -\S+)* \d+\w?|(cross-)?env( \w+=\S*)*|xargs( -\S+)*) /,
  ignoredVariables:
    /^(CI|TERM|HOME|\w*COLOU?RS?|\w*CACHE\w*|\w+_HOME|GIT_\w+|DOCKER_\w+|DEBIAN_FRONTEND|FF_\w+|\w+_VERSIONS?)=|^PATH=.*\b(HOME|GOPATH)\b/,
} satisfies CommandRules;

/** Commands that only prepare files for a later one. */
export const ONLY_PREPARES = anyStart([/mkdir|cp|touch|ln|chmod|autoreconf|\.\/configure/]);

/** What a script's name says against running it. */
export const SCRIPT_NAMES: [RegExp, string][] = [
  [/\b(release|(pre)?publish|deploy|upload|version|changeset)\b/, DEPLOYS],
  [/\b(bench\w*|perf\w*|fuzz\w*|stress|size|mutation|valgrind|memcheck)\b/, BENCHMARKS],
  [/\b(docs?|documentation|site|website|storybook)\b/, DOCUMENTS],
  [/\b(fix|write|update|autofix|snapshots?)\b/, REWRITES],
  [/\b(watch|dev|serve|start|ui|debug)$/, KEEPS_RUNNING],
  [/\b(e2e|browsers?|playwright|cypress)\b/, 'needs a browser or a running system'],
  [/^(pack|package|dist)$/, PACKAGES],
];
