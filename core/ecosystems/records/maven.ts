import { join } from 'node:path';
import { quoteIfNeeded } from '../../system/command.js';
import { BUILT_BY_TESTS, DEPLOYS } from '../command-rules.js';
import type { Commands, Ecosystem, ProjectFiles } from '../ecosystem.js';
import { anyLine, oneOf } from '../patterns.js';
import { surefire } from '../results/junit.js';
import { pathToRoot } from '../sub-projects.js';
import { HARMLESS_JVM_OPTIONS } from './java.js';

const FLAGS = '--batch-mode --no-transfer-progress --fail-at-end';

/** Whether the root's POM lists the project's folder, or a folder above it, as a module. */
async function isModule({ root }: ProjectFiles): Promise<boolean> {
  if (root.prefix === '') return false;
  const modules = [...((await root.read('pom.xml')) ?? '').matchAll(/<module>\s*(?:\.\/)?([^<]+?)\/?\s*<\/module>/g)];
  return modules.some(([, folder]) => root.prefix.startsWith(`${folder}/`));
}

/** There is no setup, since Maven learns what a build must download only by running it. */
async function detect(files: ProjectFiles): Promise<Commands | null> {
  if (!files.names.includes('pom.xml')) return null;
  if (!(await isModule(files)))
    return { setup: [], checks: [`${files.names.includes('mvnw') ? './mvnw' : 'mvn'} ${FLAGS} test`] };
  // A module finds the modules that it depends on only in a build of the root.
  const { names, prefix } = files.root;
  const module = `--projects ${quoteIfNeeded(prefix.slice(0, -1))} --also-make`;
  return {
    setup: [],
    checks: [`cd ${pathToRoot(files)} && ${names.includes('mvnw') ? './mvnw' : 'mvn'} ${FLAGS} ${module} test`],
  };
}

/** The parts of settings.xml that say where packages are. Servers, proxies and properties can hold logins. */
const SETTINGS = oneOf([
  /settings\.mirrors\.mirror\.(id|url|mirrorOf|blocked)/,
  /settings\.(activeProfiles\.activeProfile|pluginGroups\.pluginGroup)/,
  /settings\.profiles\.profile\.(id|activation\.(activeByDefault|jdk))/,
  /settings\.profiles\.profile\.(pluginR|r)epositories\.\w+\.(id|url|(releases|snapshots)\.(enabled|updatePolicy))/,
]);

export const maven: Ecosystem = {
  files: {
    manifests: ['pom.xml'],
    dependencies: /(^|\/)(pom\.xml|\.mvn\/.+)$/,
    checkConfig: /(^|\/)(pom\.xml|mvnw|\.mvn\/.+)$/,
    litter: ['**/.mvn/wrapper/maven-wrapper.jar'],
    litterWith: { 'pom.xml': 'target/' },
  },
  commands: { detect, wrappers: { mvnw: 'mvn' } },
  proof: {
    narrow(command, testFiles) {
      const classes = testFiles.map((path) => path.replace(/^.*\/|\.\w+'?$/g, '')).join();
      const isMaven = /\bmvnw? [^;&|]*$/.test(command);
      return isMaven ? `${command} -Dtest=${classes} -Dsurefire.failIfNoSpecifiedTests=false` : null;
    },
  },
  ci: {
    leftOut: {
      [DEPLOYS]: /^(\S*\/)?mvnw? (.* )?(deploy|release:\w+|sonar:sonar)( |$)/,
      "runs the POM's default goal, which may do much more than test": /^(\S*\/)?mvnw?( -\S+)*$/,
    },
    needless: {
      [BUILT_BY_TESTS]:
        /^(\S*\/)?mvnw? (?!.*:check)(.* )?(-D ?(skipTests|maven\.test\.skip)(=true)?|(test-)?compile(?!.* (test|verify)))( |$)/,
    },
    test: /^(?:\S*\/)?(mvn)w? (?:.* )?(?:test|verify|package|install)(?: |$)/,
    lint: /^(?:\S*\/)?mvnw? (?:.* )?(\S+:check)(?: |$)/,
    narrowed: / (-pl|--projects|-f|--file (?!pom\.xml)|-D ?test=|-P ?native)/,
    // `install` would write into the repository of downloads, which workspaces share.
    rewrite: [
      [/ clean(?= )/, ''],
      [/ install(?= |$)/, ' verify'],
    ],
    ignoredVariables: /^MAVEN_OPTS=/,
    toolchain: { matrixKey: /^(java|jdk)/i, version: ['javac', '-version'] },
  },
  output: {
    // Surefire. The line of a whole class starts with "Tests run".
    failingTests: [/^(?:\[ERROR\] )?(?!\[|Tests run)(\S.*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!/],
    couldNotRun: anyLine([
      /\[(ERROR|FATAL)\] .*(Could not (resolve dependencies|transfer artifact|create local repository)|could not be resolved)/,
      /\[(ERROR|FATAL)\] .*(Non-resolvable \w+ POM|No plugin found for prefix|No compiler is provided)/,
      /\[(ERROR|FATAL)\] .*(Cannot find matching toolchain|requires Maven version|Detected (JDK|Maven) [Vv]ersion)/,
      // The wrapper
      /(wget|curl): Failed to fetch |cannot read distributionUrl |\s*at org\.apache\.maven\.wrapper\./,
    ]),
  },
  registries: {
    domains: ['maven.org', 'maven.apache.org'],
    variables: ['MVNW_REPOURL'],
    settingsFiles: [
      {
        path: '.m2/settings.xml',
        sources: ({ env, home }) => [
          join(home, '.m2/settings.xml'),
          ...[env.MAVEN_HOME, env.M2_HOME].map((folder) => folder && join(folder, 'conf/settings.xml')),
        ],
        format: 'xml',
        keys: SETTINGS,
      },
      {
        path: '.m2/toolchains.xml',
        sources: ({ home }) => [join(home, '.m2/toolchains.xml')],
        format: 'xml',
        keys: /^toolchains\.toolchain\.(type|provides\.(id|version|vendor)|configuration\.jdkHome)$/,
        folderKey: 'jdkHome',
      },
    ],
  },
  toolchain: {
    programs: ['mvn'],
    // The rest of `conf` can hold logins.
    besideBin: ['boot', 'conf/logging'],
    options: { MAVEN_OPTS: HARMLESS_JVM_OPTIONS },
    etc: /^maven$/,
  },
  workspace: {
    // What `mvn install` put there could stand in for changed source, and a noted failure to download would be repeated.
    keepDependencies: `mkdir -p "$XDG_CACHE_HOME/maven"; cd "$XDG_CACHE_HOME/maven"
      find . -name '*.lastUpdated' -delete
      installed=$(find . -name maven-metadata-local.xml)
      while IFS= read -r file; do [ -z "$file" ] || rm -rf "$(dirname "$file")"; done <<< "$installed"`,
    cacheLinks: (cache) => ({ '.m2/repository': join(cache, 'maven/'), '.m2/wrapper': join(cache, 'maven-wrapper/') }),
  },
  testRunners: [surefire],
};
