#!/usr/bin/env bash
# Keeps one comment on $PULL_REQUEST up to date. A change that never had a problem, and deletes nothing, gets none.
set -euo pipefail

marker="<!-- willrun action ${COMMENT_ID//[^A-Za-z0-9_.]/_} -->"
issues=repos/$GITHUB_REPOSITORY/issues
body=$(mktemp "$RUNNER_TEMP/willrun-comment.XXXXXX")
{ echo "$marker" && cat "$REPORTS/report.md"; } >"$body"

comment() {
  local ids
  ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq ".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$marker\"))) | .id") || return
  if [ -n "$ids" ]; then
    gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$body"
  elif [ "$EXIT_CODE" != 0 ] || grep -qE '^  - 🗑️ ' "$REPORTS/report.md"; then
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$body"
  fi
}

# A pull request from a fork gets a token that cannot write.
comment || echo "::warning title=willrun::The comment could not be written; it needs the permission pull-requests: write. The job's summary has the report."
