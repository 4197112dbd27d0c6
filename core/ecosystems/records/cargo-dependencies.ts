/**
 * Keeps the compiled dependencies in Cargo's target folders, and nothing of the project's own packages. Cargo judges those
 * by their files' times, and never removes a program or a generated file that the source no longer makes.
 */
export const KEEP_CARGO_DEPENDENCIES = String.raw`
  search() { find . -name .git -prune -o -name node_modules -prune -o -name "$@"; }
  # In a lock file, only the project's own packages have no source.
  own=$(search Cargo.lock -exec awk -F '"' '
    /^\[/ { if (name) print name; name = "" } /^name = / { name = $2 } /^source = / { name = "" }
    END { if (name) print name }' {} ';')
  [ -n "$own" ] || exit 0
  # Cargo would not notice a change to a vendored package.
  [ -z "$(search .cargo-checksum.json -print)" ] || exit 0
  search .fingerprint -type d -prune -print | while IFS= read -r marks; do
    profile=$(dirname "$marks"); target=$(dirname "$profile")
    [ -f "$target/CACHEDIR.TAG" ] || continue
    mkdir -p "$KEEP/$profile" "$profile/build" "$profile/deps"
    for name in $own; do
      for unit in "$marks/$name"-????????????????; do
        id=$(printf %s "$unit" | tail -c 16)
        [[ $id =~ ^[0-9a-f]+$ ]] || continue
        rm -rf "$unit" "$profile"/build/*-"$id" "$profile"/deps/*-"$id"*
      done
    done
    # A dependency that was given a path in this checkout, other than to include a file, would look for it when it runs.
    for list in $(cd "$profile/deps"; grep -lsF "=$PWD/" -- *.d); do
      grep -F "=$PWD/" "$profile/deps/$list" | grep -qv '^# env-dep:OUT_DIR=' || ! grep -q '^[^#].*/out/' "$profile/deps/$list" || continue
      rm -rf "$marks"/*-"$(printf %s "$list" | tail -c 18 | head -c 16)"
    done
    find "$profile/deps" -type f ! -name '*-????????????????*' -delete
    cp -a "$marks" "$profile/build" "$profile/deps" "$KEEP/$profile"
    cp -a "$target/CACHEDIR.TAG" "$KEEP/$target"
    echo '*' > "$KEEP/$target/.gitignore"
  done`;
