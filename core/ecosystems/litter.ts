import { quote } from '../system/command.js';
import { listAll, mergeAll } from './index.js';

// An agent builds the project in its workspace, and many repositories do not ignore all that a build writes.

const BESIDE = Object.entries(mergeAll(({ files }) => files?.litterWith));
const BUILD_FOLDERS = listAll(({ files }) => files?.buildFolder);

const marks = [...BESIDE.map(([file]) => file), ...BUILD_FOLDERS.map(({ has }) => has)];
/** A mark counts even if it is ignored itself, unless its whole folder is. */
const marksArguments = [
  ...BUILD_FOLDERS.map(({ has }) => `--exclude=!${has}`),
  '--',
  ...marks.map((name) => `:(glob)**/${name}`),
];

/** The first bytes of programs, object files and libraries: ELF, Mach-O, a Java class and an archive. */
const COMPILED = String.raw`$'\x7fELF'|$'\xcf\xfa\xed\xfe'|$'\xca\xfe\xba\xbe'|'!<ar'`;

/**
 * A script that makes git ignore the build output which no fixed pattern describes. It runs at the root before each
 * snapshot, since a task may add a project or build in a new place.
 */
export const EXCLUDE_BUILD_OUTPUT = String.raw`(
  LC_ALL=C known=$'\n'
  [ ! -f .git/info/exclude ] || known+=$(< .git/info/exclude)$'\n'
  exclude() {
    local line=/$1 special
    for special in '\' '*' '?' '[' ' '; do line=${'$'}{line//"$special"/"\\$special"}; done
    [[ $1 == *$'\n'* || $known == *$'\n'"$line"$'\n'* ]] || printf '%s\n' "$line" >> .git/info/exclude
  }
  git ls-files -z --cached --others --exclude-standard ${marksArguments.map(quote).join(' ')} |
    while IFS= read -r -d '' path; do
      name=${'$'}{path##*/}; folder=${'$'}{path%"$name"}
      case $name in
        ${BESIDE.map(([file, litter]) => `${quote(file)}) exclude "$folder"${quote(litter)} ;;`).join('\n')}
        ${BUILD_FOLDERS.map(({ has, lacks }) => `${quote(has)}) [[ ! $folder || -e $folder${quote(lacks)} ]] || exclude "$folder" ;;`).join('\n')}
      esac
    done
  git ls-files -z --others --exclude-standard | while IFS= read -r -d '' path; do
    # A compiled file can be a test's input.
    [[ -f $path && -r $path && ! /$path =~ /(testdata|fixtures?|resources)/ ]] || continue
    IFS= read -r -d '' -n 4 start < "$path" || true
    case $start in ${COMPILED}) exclude "$path" ;; esac
  done
)`;
