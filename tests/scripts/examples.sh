#!/usr/bin/env bash
# Builds examples/ and the release's, and compares each program's answer with quantc's own.
# shellcheck source=tests/scripts/setup.sh
source "$(dirname "$0")/setup.sh"

# shellcheck disable=SC2016  # the dollar is part of the name
folder='shared $x'
quantc quantize demo.onnx --calib calib --calib-method minmax -o q.onnx
quantc compile q.onnx --image-input rgb --name classifier -o "$folder/libclassifier.so"
quantc compile q.onnx --image-input rgb --name first -o static/libfirst.a
quantc compile demo.onnx --image-input rgb --name second -o static/libsecond.a
declare -A sources=([today]=$root/examples [release]=$root/tests/release/examples)
for age in "${!sources[@]}"; do
  cmake -S "${sources[$age]}" -B "$age" -DCMAKE_{C,CXX}_FLAGS='-Wall -Wextra -Werror' \
    "-DCMAKE_PREFIX_PATH=$work/$folder;$work/static"
  cmake --build "$age"
done

for width in 8 20; do # an upright bar
  for ((i = 0; i < 28 * 28; ++i)); do
    if ((2 * (i % 28) >= 28 - width && 2 * (i % 28) < 28 + width)); then printf '\310'; else printf '\0'; fi
  done >frame.raw
  cat <(echo 'P5 28 28 255') frame.raw >frame.pgm
  best() { quantc run "$1" frame.pgm --top 1 --json | sed -n 's/ *"index": \([0-9]*\).*/\1/p'; }
  class=$(best q.onnx)
  for age in "${!sources[@]}"; do
    expect C "class $class" "$("$age/classify" frame.raw)"
    expect C++ "first: class $class second: class $(best demo.onnx)" "$("$age/two_models" frame.raw | xargs)"
    expect Python "class $class" \
      "$(PYTHONPATH=$folder /usr/bin/python3 -B "${sources[$age]}/classify.py" frame.raw)"
  done
done
expect 'static links' '' "$(readelf --dynamic today/two_models | grep -E 'first|second')"
