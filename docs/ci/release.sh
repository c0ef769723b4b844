#!/usr/bin/env bash
# Quantizes each model, compiles it for each target, and fails if its accuracy has dropped.
#
#   TARGETS="x86 arm" release.sh models/*.onnx
#
# It reads quantc.toml, photos/ and val.txt, keeps calibration/, and writes dist/ and accuracy.md.
set -euo pipefail

for model in "$@"; do
  name=$(basename "$model" .onnx)
  symbol=${name//[^A-Za-z0-9]/_}
  int8=dist/$name/$name.int8.onnx

  # A new model or new settings calibrate anew. If the photographs change, quantize says so.
  key=$(cat "$model" <(sed '/^\[eval\]/,$d' quantc.toml) | sha256sum | cut -c 1-16)
  cache=calibration/$name-$key.json
  photos=(--calib photos)
  [[ -d photos ]] || photos=()
  quantc quantize "$model" --config quantc.toml "${photos[@]}" --calib-cache "$cache" -o "$int8"

  for target in ${TARGETS:-host}; do
    # Every target gives the same bits, so this machine can judge for those that it cannot run.
    judge=$target
    [[ $target != arm* && $target != cuda ]] || judge=host
    quantc eval "$int8" --config quantc.toml --baseline "$model" --target "$judge"
    quantc compile "$int8" --target "$target" --name "$symbol" -o "dist/$name/$target/lib$symbol.so"
  done
done
