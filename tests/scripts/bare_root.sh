#!/usr/bin/env bash
# What tools/test-packages runs within its root, which has no network.
set -euxo pipefail
cd /job
export PIP_NO_INDEX=1 PIP_FIND_LINKS=/job/wheels UV_OFFLINE=1 UV_FIND_LINKS=/job/wheels
wheel=$(echo quantc-*.whl)

if command -v cc g++ clang++ || /sbin/ldconfig -p | grep -E 'dnnl|gomp|icu|jpeg|onnx|png|protobuf|tiff'; then
  echo "The root is not bare." >&2
  exit 1
fi

# do_main_job QUANTC NAME
do_main_job() {
  "$1" quantize demo.onnx --calib calib --calib-samples 32 -o "$2.onnx" --lib "lib$2.so" --name "$2" |
    grep -F 'glibc 2.1'
  "$1" eval "lib$2.so" --data test-utf16.txt --baseline demo.onnx --max-drop 2
  "$1" run "$2.onnx" --engine reference --input image.npy -o expected
  env/bin/python - "$2" <<'END'
import hashlib, importlib, pathlib, sys
import numpy as np
with importlib.import_module(sys.argv[1]).Model(threads=2) as model:
    assert np.array_equal(model.run(np.load("image.npy"))[0], np.load("expected/output_0.npy"))
    digest = hashlib.sha256(pathlib.Path(sys.argv[1] + ".onnx").read_bytes()).hexdigest()
    assert model.description["model_sha256"] == digest
END
}

python3 -m venv env
env/bin/pip install -q "$wheel" numpy pipx uv
env/bin/python -c 'import numpy as np; np.save("image.npy", np.random.rand(1, 1, 28, 28).astype("f"))
open("test-utf16.txt", "w", encoding="utf-16").write(open("test.txt").read())'
[[ -s env/share/doc/quantc/licenses/onednn.txt ]]
(env/bin/quantc compile demo.onnx -o libnone.so 2>&1 || true) | grep 'apt install g++.*quantc\[compiler\]'

env/bin/pip install -q 'quantc[compiler]'
do_main_job env/bin/quantc from_wheel

tar xf quantc-*.tar.gz
PATH=$PATH:$(echo /job/env/lib/python3*/site-packages/ziglang) \
  do_main_job quantc-*-linux-x86_64/bin/quantc from_archive
cmp from_wheel.onnx from_archive.onnx

env/bin/pipx install "./${wheel}[compiler]"
quantc compile from_wheel.onnx --name from_wheel -o by_pipx/lib.so
env/bin/pipx uninstall quantc
env/bin/uv tool install "./${wheel}[compiler]"
QUANTC_CACHE_DIR=/job/another-cache quantc compile from_wheel.onnx --name from_wheel -o by_uv/lib.so
cmp by_uv/lib.so libfrom_wheel.so
