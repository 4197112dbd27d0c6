import type { Ecosystem } from '../ecosystem.js';
import { gradleTest, surefire } from '../results/junit.js';

/** Java, with Maven or Gradle. Nightyard detects no commands for it. */
export const java: Ecosystem = {
  registries: { domains: ['maven.org', 'maven.apache.org', 'plugins.gradle.org'] },
  toolchain: {
    programs: ['java'],
    versionManagers: { SDKMAN_DIR: '.sdkman' },
    variables: ['JAVA_HOME'],
    etc: /^(java.*|maven)$/,
  },
  testRunners: [surefire, gradleTest],
};
