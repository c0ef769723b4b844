#!/usr/bin/env bash
# Runs the README's commands on a classifier, with the demo model under the names that they use.
# shellcheck source=tests/scripts/setup.sh
source "$(dirname "$0")/setup.sh"

mv demo.onnx resnet50.onnx
mv calib photos
mv test.txt val.txt
cp test/0.png photo.jpg
sed -n 's/^\(\$ \)\?\(quantc [a-z]* [a-z]*resnet50.*\)/\2/p' "$root/README.md" >commands.sh
(($(wc -l <commands.sh) >= 4))
bash -ex commands.sh
