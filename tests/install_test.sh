#!/usr/bin/env bash
# The installed program must quantize, compile and run with no file from the checkout or the build.
set -euo pipefail
cmake=$1 build=$2 model=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$cmake" --install "$build" --prefix "$work/prefix"
cp "$model" "$work/model.onnx"
cd "$work"
if grep -qF -e "$build/" -e "$(dirname "$(dirname "$model")")/src" prefix/bin/quantc; then
  echo "the installed program names a path in the checkout or the build" >&2
  exit 1
fi
export QUANTC_CACHE_DIR=$work/cache
prefix/bin/quantc quantize model.onnx --calib-method global-scale -o int8.onnx --lib libmodel.so
prefix/bin/quantc run libmodel.so --input random -o native
prefix/bin/quantc run int8.onnx --engine reference --input random -o reference
cmp native/output_0.npy reference/output_0.npy
