#!/usr/bin/env bash
# Runs willrun with $ARGS, against the commit $BASE if there is one. It succeeds, and hands on the exit code and the reports.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/willrun-reports.XXXXXX")

# xargs undoes quotes, and expands nothing.
xargs printf '%s\0' <<<"${ARGS:-check}" >"$reports/arguments"
arguments=()
while IFS= read -r -d '' word; do arguments+=("$word"); done <"$reports/arguments"
rm "$reports/arguments"

# The base is checked in place, so that files which Git does not track, such as downloaded snapshots, are there for it too.
check_base() {
  local head root=$PWD
  head=$(git symbolic-ref --quiet --short HEAD || git rev-parse HEAD) || return 0
  if ! git cat-file -e "$BASE^{commit}" 2>/dev/null; then
    git fetch --quiet --no-tags --depth=1 -- origin "$BASE" || return 0
    BASE=FETCH_HEAD
  fi
  # The working directory may be new in this change.
  cd "$(git rev-parse --show-toplevel)"
  if git checkout --quiet --detach "$BASE"; then
    (cd "$root" && willrun "${arguments[@]}" -o json) >"$reports/baseline.json" || true
    git checkout --quiet "$head"
  fi
  cd "$root"
}

if [ -n "$BASE" ] && [ "${arguments[0]}" = check ] && [[ " ${arguments[*]}" != *" --baseline"* ]]; then
  check_base
  if [ -s "$reports/baseline.json" ]; then
    arguments+=(--baseline "$reports/baseline.json")
  else
    echo "::notice title=willrun::The base commit could not be checked, so every finding counts as new."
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
