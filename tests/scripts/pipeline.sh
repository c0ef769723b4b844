#!/usr/bin/env bash
# Runs docs/ci/release.sh twice, and then with a gate that cannot hold.
# shellcheck source=tests/scripts/setup.sh
source "$(dirname "$0")/setup.sh"

mkdir models
cp demo.onnx models/first.onnx
mv demo.onnx models/second.onnx
mv calib photos
mv test.txt val.txt
cp "$root/docs/ci/quantc.toml" .
export TARGETS='host generic'
"$root/docs/ci/release.sh" models/*.onnx
expect rows 4 "$(grep -c '| passed |' accuracy.md)"
cp dist/first/host/libfirst.so .

rm -r photos # the cached calibration must do
"$root/docs/ci/release.sh" models/first.onnx
cmp libfirst.so dist/first/host/libfirst.so

sed -i 's/^max-drop.*/min-sqnr = 100/' quantc.toml
status=0
TARGETS=host "$root/docs/ci/release.sh" models/second.onnx || status=$?
expect status 4 "$status"
expect 'failed rows' 1 "$(grep -c '| failed |' accuracy.md)"
