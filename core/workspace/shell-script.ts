/**
 * The two halves of a shell that takes commands from its input. It must run in bash 3.2, which is what macOS has.
 * The loop is all that `ps` shows. The functions are the first thing that it is sent.
 */
export const SHELL_LOOP = `while IFS= read -r -d ''; do eval "$REPLY"; done`;

/**
 * Each command leads a process group, so that it can be stopped alone. Stopping the shell's group would therefore miss
 * it, and it has a tether of its own on descriptor 3: see `spawnTethered`. A function answers by printing the mark that
 * it was given, and then a number.
 */
export const SHELL_FUNCTIONS = `exec 2> /dev/null; set -m; start=$PWD
tether() { trap '' TERM INT HUP; read -r _ <&3; kill -9 0; }

foreground() {
  (
    trap : TERM; set -m
    ( ( tether > /dev/null & ); cd "$start"; exec bash -c "$2" 2>&1 3<&- ) &
    group=$!; set +m
    wait $group; code=$?
    kill -9 -- -$group
    echo "$1 $code"
  ) < /dev/null &
  front=$!
}

interrupt() { kill $front; }

# The output takes a pipe, because a program that opens /dev/stdout would otherwise empty the log.
background() {
  (
    tether &
    trap : TERM INT
    exec > >(trap '' TERM INT; exec /bin/cat >> "$SCRATCH/$3")
    cd "$start"; bash -c "$2" 2>&1 3<&-
    echo "[exit code $?]"
    wait
  ) < /dev/null > /dev/null &
  echo "$1 $!"
}`;
