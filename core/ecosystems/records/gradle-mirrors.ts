import { join } from 'node:path';
import { namesIn, readIfPresent } from '../../system/files.js';

// An init script is a program, so no filter can be sure to remove its credentials. Workspaces get a script of ours
// instead, which holds nothing of the user's but the addresses of the repositories.

/** The user's init scripts, and the properties that they can refer to, as one text. */
export function readInitScripts(gradleHome: string): string {
  const inFolder = namesIn(join(gradleHome, 'init.d'))
    .sort()
    .filter((name) => /\.gradle(\.kts)?$/.test(name));
  const paths = ['init.gradle', 'init.gradle.kts', ...inFolder.map((name) => `init.d/${name}`), 'gradle.properties'];
  return paths.map((path) => readIfPresent(join(gradleHome, path)) ?? '').join('\n');
}

/** It has no character that could end or extend a Groovy string, and no query, which could hold a token. */
const ADDRESS = String.raw`https?://[\w.:@%/~+-]+(?=["'\s]|$)`;
const BEFORE_URL = String.raw`\bmaven\s*(?:\(|\{(?:[^{}]|\{[^{}]*\})*?\b(?:url|setUrl)\b)[\s=(]*(?:url\s*=\s*)?(?:uri\s*\(\s*)?`;
const REPOSITORY = new RegExp(String.raw`${BEFORE_URL}(?:["'](${ADDRESS})|(?:"\$\{?)?([A-Za-z_][\w.]*))`, 'g');

/** The addresses of the Maven repositories that scripts declare, directly or through a variable. */
export function findMirrors(scripts: string): string[] {
  const code = scripts.replace(/^\s*\/\*[\s\S]*?\*\/|(^|\s)\/\/.*/gm, '');
  const addressOf = (name: string) => new RegExp(`\\b${name}\\s*=\\s*["']?(${ADDRESS})`).exec(code)?.[1];
  const found = [...code.matchAll(REPOSITORY)].map(([, address, name = '']) => address ?? addressOf(name));
  return [...new Set(found.filter((address) => address !== undefined))];
}

/** An init script that makes every build ask these scripts' repositories first. It is empty if they declare none. */
export function mirrorScript(scripts: string): string {
  const mirrors = findMirrors(scripts);
  if (mirrors.length === 0) return '';
  return `// The user's own script is here if they have allowed it, and it can log in.
if (startParameter.allInitScripts.count { it.path.startsWith(gradleUserHomeDir.path) } > 1) return
def preferMirrors = { repositories ->
  [${mirrors.map((address) => `'${address}'`).join(', ')}].reverse().each { address ->
    def mirror = repositories.maven { url = address; allowInsecureProtocol = true }
    repositories.remove(mirror)
    repositories.addFirst(mirror)
  }
}
beforeSettings { settings ->
  settings.pluginManagement.repositories.gradlePluginPortal()
  preferMirrors(settings.pluginManagement.repositories)
}
// A list that is empty stays so, because a project's own list replaces that of the settings.
settingsEvaluated { settings ->
  def shared = settings.hasProperty('dependencyResolutionManagement') ? settings.dependencyResolutionManagement.repositories : []
  if (!shared.isEmpty()) preferMirrors(shared)
}
allprojects { project ->
  preferMirrors(project.buildscript.repositories)
  project.afterEvaluate { if (!project.repositories.isEmpty()) preferMirrors(project.repositories) }
}
`;
}
