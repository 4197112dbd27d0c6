import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { UserEnvironment } from '../../config/settings.js';
import { namesIn } from '../../system/files.js';
import { BUILT_BY_TESTS, DEPLOYS } from '../command-rules.js';
import type { Commands, Ecosystem, ProjectFiles, UserFolders } from '../ecosystem.js';
import { anyLine } from '../patterns.js';
import { gradleTest } from '../results/junit.js';
import { pathToRoot } from '../sub-projects.js';
import { mirrorScript, readInitScripts } from './gradle-mirrors.js';
import { HARMLESS_JVM_OPTIONS } from './java.js';

const BUILD_FILES = ['build.gradle.kts', 'build.gradle'];
const MANIFESTS = [...BUILD_FILES, 'settings.gradle.kts', 'settings.gradle'];

/** There is no setup, since Gradle learns what a build must download only by running it. */
async function detect(files: ProjectFiles): Promise<Commands | null> {
  const { names, root } = files;
  // A project with both builds would run each test twice.
  if (!MANIFESTS.some((name) => names.includes(name)) || names.includes('pom.xml')) return null;
  const folder = names.includes('gradlew') ? '.' : root.names.includes('gradlew') && pathToRoot(files);
  return { setup: [], checks: [`${folder ? `${folder}/gradlew` : 'gradle'} test --continue`] };
}

const gradleHome = ({ env, home }: UserFolders) => env.GRADLE_USER_HOME || join(home, '.gradle');

const DISTRIBUTIONS = '.gradle/wrapper/dists';

/**
 * Links to the versions of Gradle that the user's wrappers have unpacked, since a download goes through GitHub, which the
 * sandbox does not allow. The folders above them stay the workspace's own, because a wrapper writes a lock file there.
 */
function usersDistributions({ toolchain }: UserEnvironment): [string, string][] {
  const folder = toolchain.GRADLE_DISTRIBUTIONS;
  if (!folder) return [];
  const below = (path: string) => namesIn(join(folder, path)).map((name) => join(path, name));
  return below('')
    .flatMap(below)
    .flatMap(below)
    .filter((path) => path.endsWith('.zip.ok'))
    .flatMap((mark) => [mark, ...below(dirname(mark)).filter((path) => existsSync(join(folder, path, 'lib')))])
    .map((path) => [join(DISTRIBUTIONS, path), join(folder, path)]);
}

export const gradle: Ecosystem = {
  files: {
    manifests: MANIFESTS,
    dependencies: /\.gradle(\.kts)?$|\.versions\.toml$|(^|\/)gradle(\.lockfile|\/wrapper\/.+)$/,
    checkConfig: /\.gradle(\.kts)?$|(^|\/)(gradlew|gradle\.properties|gradle\/wrapper\/.+|buildSrc\/.+)$/,
    litter: ['.gradle/', '.kotlin/'],
    litterWith: Object.fromEntries(MANIFESTS.map((name) => [name, 'build/'])),
  },
  commands: { detect, wrappers: { gradlew: 'gradle' } },
  ci: {
    leftOut: { [DEPLOYS]: /^(\S*\/)?gradlew? (.* )?(?<!-x )\S*(publish|sonar|release)\w*( |$)/ },
    needless: { [BUILT_BY_TESTS]: /^(\S*\/)?gradlew? (.* )?(assemble(?!.* (test|check))|-x (test|check))( |$)/ },
    test: /^(?:\S*\/)?(gradle)w? (?:.* )?(?:\S*:)?(?:test|check|build|[a-z]+Tests?)(?: |$)/,
    lint: /^(?:\S*\/)?gradlew? (?:.* )?(?<!-x )(\w+Check|lint\w*|detekt|checkstyle\w+)(?: |$)/,
    narrowed: / (--tests|-p|\S*:\w+)( |$)/,
    // A build scan is published.
    rewrite: [[/ (clean|--scan|--refresh-dependencies)(?= |$)/g, '']],
    ignoredVariables: /^GRADLE_OPTS=/,
  },
  output: {
    failingTests: [/^(?!> )(\S.* > .+) FAILED$/],
    couldNotRun: anyLine([
      /\s*(> )?(Could not resolve all (files|dependencies|artifacts|task dependencies)|Plugin \[id: .*\] was not found)/,
      /\s*(> )?(Cannot find a Java installation|No (matching|locally installed) toolchains|SDK location not found)/,
      /\s*(> )?(Minimum supported Gradle version|Gradle requires JVM|Could not (initialize native services|start Gradle))/,
      // The wrapper
      /Exception in thread "main" .*\n(\sat .*\n)*?\sat org\.gradle\.wrapper\./,
      /Error: Unable to access jarfile .*gradle-wrapper/,
    ]),
  },
  registries: {
    domains: ['plugins.gradle.org', 'plugins-artifacts.gradle.org', 'services.gradle.org'],
    settingsFiles: [
      {
        path: '.gradle/gradle.properties',
        sources: (user) => [join(gradleHome(user), 'gradle.properties')],
        format: 'env',
        keys: /^(org\.gradle\.java\.(home|installations\.paths)|systemProp\.javax\.net\.ssl\.trustStore(Type)?)$/,
        folderKey: 'org.gradle.java.(?:home|installations.paths)',
        certificateKey: 'systemProp.javax.net.ssl.trustStore',
      },
    ],
    rewrittenFiles: (user) => ({ '.gradle/init.d/mirrors.gradle': mirrorScript(readInitScripts(gradleHome(user))) }),
  },
  toolchain: {
    programs: ['gradle'],
    versionManagers: { GRADLE_DISTRIBUTIONS: DISTRIBUTIONS },
    options: { GRADLE_OPTS: HARMLESS_JVM_OPTIONS },
  },
  workspace: {
    // A daemon would end with its command anyway.
    variables: (_, { user }) => ({
      GRADLE_OPTS: `${user.toolchain.GRADLE_OPTS ?? ''} -Dorg.gradle.daemon=false -Dorg.gradle.welcome=never`.trim(),
    }),
    // Only downloaded files are shared. Gradle asks for the locks of its other caches over a network that sandboxes do not share.
    cacheLinks(cache, user) {
      const unpacked = usersDistributions(user);
      return {
        '.gradle/caches/modules-2/files-2.1': join(cache, 'gradle/'),
        ...Object.fromEntries(unpacked.length > 0 ? unpacked : [[DISTRIBUTIONS, join(cache, 'gradle-wrapper/')]]),
      };
    },
  },
  testRunners: [gradleTest],
};
