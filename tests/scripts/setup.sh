# shellcheck shell=bash
# Starts a test in a folder of its own, with the demo model's images and the program on PATH. The
# script's argument is the build folder.
set -euo pipefail
build=$1
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
images=/usr/share/datasets/fashion-mnist
if [[ ! -d $images ]]; then
  echo "Skipped: it needs the package dataset-fashion-mnist."
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$build/bin/unpack-fashion-mnist" "$images" . 300
cp "$root/models/demo.onnx" .
export PATH=$build/bin:$PATH QUANTC_CACHE_DIR=$build/test-cache

# expect WHAT EXPECTED ACTUAL
expect() {
  [[ $2 == "$3" ]] && return
  echo "$1: expected '$2', but got '$3'" >&2
  exit 1
}
