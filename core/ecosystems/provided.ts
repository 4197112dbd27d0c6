import { join } from 'node:path';
import type { UserEnvironment } from '../config/settings.js';
import { quote } from '../system/command.js';
import { findIn, foldersOf } from '../system/find-program.js';
import type { ProvidedProgram } from './ecosystem.js';
import { listAll } from './index.js';

// A project's package manager may be missing from the user's PATH, or be there in another version than the project pins.
// So each workspace has a script under that program's name, which installs it into the cache on first use and runs it.

const PROVIDED = listAll(({ toolchain }) => toolchain?.provided);

/**
 * Each script with its path. Every one is in the folder `last`, at the end of the PATH. That of a program which can be
 * pinned is also in `first`, which comes before the user's own.
 */
export function providedScripts({ first, last }: Record<'first' | 'last', string>, cache: string): [string, string][] {
  return PROVIDED.flatMap((program) => {
    const places = program.versions?.some(({ isPin }) => isPin) ? [first, last] : [last];
    return places.flatMap((place) =>
      program.names.map((name): [string, string] => [
        join(place, name),
        [
          '#!/usr/bin/env bash',
          `name=${quote(name)} own=`,
          choosePackage(program),
          `folder=${quote(join(cache, 'programs'))}/\${package//\\//_}`,
          place === first ? preferOwnCopy(program, first, last) : '',
          installOnce(program),
          program.installer.run,
        ].join('\n'),
      ]),
    );
  });
}

export function mirrorFiles({ path, toolchain, files }: UserEnvironment): Record<string, string> {
  const lacking = PROVIDED.filter(({ names, mirrorFiles }) => mirrorFiles && !findIn(foldersOf(path), names[0] ?? ''));
  return Object.fromEntries(lacking.flatMap((each) => Object.entries(each.mirrorFiles?.(toolchain, files) ?? {})));
}

/** Sets `package`, and `pinned` if the project pins a version. */
function choosePackage({ package: usual, versions = [] }: ProvidedProgram): string {
  const rules = versions.map(
    ({ file, pattern, package: name, isPin }) =>
      `asks ${[file, pattern, name, isPin ? 'pin' : ''].map(quote).join(' ')}`,
  );
  return `asks() {
  local place=$PWD/ text
  while [[ $place == */* ]]; do
    place=\${place%/*}
    [[ -f $place/$1 ]] || continue
    IFS= read -r -d '' -n 100000 text < "$place/$1"
    [[ $text =~ $2 ]] || continue
    package=\${3/\\$1/\${BASH_REMATCH[1]}} pinned=\${4:+\${BASH_REMATCH[1]}}
    return 0
  done
  return 1
}
${[...rules, `package=${quote(usual)} pinned=`].join(' ||\n')}`;
}

/** The user's copy runs without `first` on its PATH, since a version manager's shim may look there and would call us back. */
function preferOwnCopy({ names }: ProvidedProgram, first: string, last: string): string {
  return `first=${quote(`${first}:`)}
others=\${PATH//"$first"/}
own=$(PATH=$others type -P "$name")
[[ $own != ${quote(last)}/* ]] || own=
if [[ $own ]]; then
  [[ $pinned ]] || PATH=$others exec "$own" "$@"
  if [[ ! -d $folder && $(PATH=$others ${quote(names[0] ?? '')} --version 2> /dev/null < /dev/null) == "$pinned" ]]; then
    PATH=$others exec "$own" "$@"
  fi
fi`;
}

/** Several workspaces may install at once, so each does it in a folder of its own, and the first to finish wins. */
function installOnce({ installer }: ProvidedProgram): string {
  return `if [[ ! -d $folder ]]; then
  mkdir -p "\${folder%/*}" && draft=$(mktemp -d "\${folder%/*}/draft-XXXXXX") || exit 127
  mkdir "$draft/\${folder##*/}"
  if said=$(cd "$draft/\${folder##*/}" && { ${installer.install}; } 2>&1 < /dev/null); then
    mv "$draft/\${folder##*/}" "\${folder%/*}/" 2> /dev/null
  fi
  rm -rf "$draft"
  if [[ ! -d $folder ]]; then
    printf '%s\\n' "$said" >&2
    if [[ $own ]]; then
      echo "nightyard: $package could not be installed, so $own runs instead." >&2
      PATH=$others exec "$own" "$@"
    fi
    echo "nightyard: $name is not on your PATH, and $package could not be installed from the registry. Install it yourself." >&2
    exit 127
  fi
fi`;
}
