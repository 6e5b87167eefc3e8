#!/usr/bin/env bash
# Puts the release $VERSION of $REPOSITORY on PATH. Without a version, and with no willrun there, it asks for a build.
set -euo pipefail

if [ -z "$VERSION" ] && command -v willrun >/dev/null; then
  exit 0
fi
folder=$(mktemp -d "$RUNNER_TEMP/willrun.XXXXXX")
if [ -z "$VERSION" ]; then
  echo "build-into=$folder" >>"$GITHUB_OUTPUT"
  echo "$folder" >>"$GITHUB_PATH"
  exit 0
fi

case "$RUNNER_OS/$RUNNER_ARCH" in
Linux/X64) platform=linux_amd64 ;;
Linux/ARM64) platform=linux_arm64 ;;
macOS/X64) platform=darwin_amd64 ;;
macOS/ARM64) platform=darwin_arm64 ;;
Windows/X64) platform=windows_amd64 ;;
*)
  echo "::error::willrun has no release for $RUNNER_OS on $RUNNER_ARCH. Leave version empty to build it."
  exit 2
  ;;
esac
name=willrun_${VERSION#v}_$platform
archive=$name.tar.gz
[ "$RUNNER_OS" != Windows ] || archive=$name.zip

cd "$folder"
gh release download "v${VERSION#v}" --repo "${REPOSITORY:-$GITHUB_REPOSITORY}" --pattern "$archive" --pattern checksums.txt
sum=$(sha256sum <"$archive" 2>/dev/null || shasum -a 256 <"$archive")
if ! grep -qxF "${sum%% *}  $archive" checksums.txt; then
  echo "::error::$archive does not match the release's checksums."
  exit 2
fi
if [ "$RUNNER_OS" = Windows ]; then unzip -q "$archive"; else tar -xzf "$archive"; fi
echo "$folder/$name" >>"$GITHUB_PATH"
