import type { Ecosystem } from '../ecosystem.js';
import { anyLine, oneOf } from '../patterns.js';

/** The options of the JVM that hold no secret. */
export const HARMLESS_JVM_OPTIONS = oneOf([
  /-X(ms|mx|ss)\w+/,
  /-XX:[+-]?\w+(=[\d.]+[kmgKMG]?)?/,
  /--add-(opens|exports)=[\w./=,-]+/,
  /-D(file\.encoding|user\.(language|country|timezone)|java\.net\.prefer\w+|javax\.net\.ssl\.trustStore(Type)?)=[^\s"']+/,
  // Every JDK's certificates come with this password.
  /-Djavax\.net\.ssl\.trustStorePassword=changeit/,
]);

/** Maven from 3.9 on ignores the JVM's proxy unless it is told not to, and then warns about that at each download. */
const MAVEN_USES_PROXY = [
  '-Daether.connector.http.useSystemProperties=true',
  '-Dorg.slf4j.simpleLogger.log.org.eclipse.aether.transport.http=error',
];

/** The JVM ignores the usual variables. */
function proxyOptions(proxy: string): string {
  const { hostname, port } = new URL(proxy);
  const named = ['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=${hostname} -D${scheme}.proxyPort=${port}`);
  return [...named, ...MAVEN_USES_PROXY].join(' ');
}

/** What every program on the JVM needs, whichever tool builds it. */
export const java: Ecosystem = {
  files: {
    // Tests are in src/test, and in further source sets such as src/integrationTest.
    tests: /(^|\/)src\/(\w+Test|testFixtures)\//,
    litter: ['hs_err_pid*.log'],
  },
  proof: {
    notSource: /(^|\/)package-info\.java$/,
    // These are the names under which a class fails if its tests cannot start. Surefire may also give the class's own.
    wholeFile: /^(initializationError|classMethod|([a-z]\w*\.)+[A-Z]\w*Tests?)$/,
  },
  output: {
    couldNotRun: anyLine([
      /Exception in thread "main" (java\.net\.UnknownHost|javax\.net\.ssl\.SSL\w*Exception|java\.lang\.UnsupportedClassVersion)/,
      /.*(JAVA_HOME (environment variable )?is (not defined|not set|set to an invalid)|Unable to locate a Java Runtime)/,
      // The JDK is too old or too new for the project.
      /(\[ERROR\]|\s*>|\s*error:) .*(invalid (source|target) release|release version \S+ not supported|(Source|Target) option \S+ is no longer supported|Unsupported class file major version)/,
      /Error: Could not find or load main class org\.(gradle|apache\.maven|codehaus\.plexus)/,
    ]),
  },
  registries: {
    proxyVariables: (proxy, env) => ({ JAVA_TOOL_OPTIONS: `${env.JAVA_TOOL_OPTIONS ?? ''} ${proxyOptions(proxy)}` }),
  },
  toolchain: {
    programs: ['java'],
    versionManagers: { SDKMAN_DIR: '.sdkman', JENV_ROOT: '.jenv' },
    variables: ['JAVA_HOME'],
    options: { JAVA_TOOL_OPTIONS: HARMLESS_JVM_OPTIONS },
    etc: /^java.*$/,
  },
  workspace: {
    // The JVM takes the home folder from the system's list of users, and not from HOME.
    variables: (_, { home, user }) => ({
      JAVA_TOOL_OPTIONS: `${user.toolchain.JAVA_TOOL_OPTIONS ?? ''} -Duser.home="${home}"`.trim(),
    }),
  },
};
