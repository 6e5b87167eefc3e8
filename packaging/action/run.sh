#!/usr/bin/env bash
# Runs willrun with $ARGS, against the commit $BASE if there is one. It succeeds, and hands on the exit code and the reports.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/willrun-reports.XXXXXX")

# xargs undoes quotes, and expands nothing.
xargs printf '%s\0' <<<"${ARGS:-check}" >"$reports/arguments"
arguments=()
while IFS= read -r -d '' word; do arguments+=("$word"); done <"$reports/arguments"
rm "$reports/arguments"

has_merge_base() { git merge-base --end-of-options "$BASE" HEAD >/dev/null 2>&1; }

# A runner's clone is shallow. Two commits reach the base of a pull request's merge commit, and a branch needs more.
fetch_merge_base() {
  local head depth
  has_merge_base && return
  head=$(git rev-parse HEAD) || return
  if [ "$(git rev-parse --is-shallow-repository)" = false ]; then
    git fetch --quiet --no-tags -- origin "$BASE" && BASE=$(git rev-parse FETCH_HEAD) && has_merge_base
    return
  fi
  for depth in --depth=2 --depth=100 --unshallow; do
    git fetch --quiet --no-tags "$depth" -- origin "$BASE" "$head" || return
    BASE=$(git rev-parse FETCH_HEAD)
    has_merge_base && return
  done
}

if [ -n "$BASE" ] && [ "${arguments[0]}" = check ] && ! [[ " ${arguments[*]}" =~ \ --(baseline|since) ]]; then
  if fetch_merge_base; then
    arguments+=(--since "$BASE")
  else
    echo "::notice title=willrun::The base commit could not be fetched, so every finding counts as new."
  fi
fi

code=0
willrun "${arguments[@]}" -o github \
  --report "json=$reports/report.json" --report "sarif=$reports/report.sarif" --report "junit=$reports/report.xml" \
  --report "markdown=$reports/report.md" --report "html=$reports/report.html" || code=$?
if [ ! -s "$reports/report.md" ]; then
  echo "### 🚫 willrun could not do its job. The job's log says why." >"$reports/report.md"
fi
cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
printf 'exit-code=%s\nreports=%s\n' "$code" "$reports" >>"$GITHUB_OUTPUT"
