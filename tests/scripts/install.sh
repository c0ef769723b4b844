#!/usr/bin/env bash
# Installed or unpacked, quantc must do its job with no file from the checkout or the build.
# shellcheck source=tests/scripts/setup.sh
source "$(dirname "$0")/setup.sh"

do_main_job() {
  if grep -qF -e "$build/" -e "$root/src" "$1/bin/quantc"; then
    echo "$1: the program names a path in the checkout or the build" >&2
    exit 1
  fi
  "$1/bin/quantc" quantize demo.onnx --calib calib --calib-method minmax -o q.onnx --lib libmodel.so
  "$1/bin/quantc" eval libmodel.so --data test.txt --baseline demo.onnx --max-drop 2
  [[ -s $1/share/man/man1/quantc.1 && -s $1/share/bash-completion/completions/quantc ]]
}

export QUANTC_CACHE_DIR=$work/cache
cmake --install "$build" --prefix prefix >/dev/null
do_main_job prefix

mkdir user
cat >user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(quantc 0.1 REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user quantc::quantc)
END
cp "$root/tests/release/api.cpp" user/user.cpp
cmake -S user -B user/build "-DCMAKE_PREFIX_PATH=$work/prefix"
cmake --build user/build
user/build/user
cmp api.onnx q.onnx

cpack --config "$build/CPackConfig.cmake" -B packages -G TGZ
tar xf packages/quantc-*.tar.gz
do_main_job quantc-*-linux-*
command -v dpkg-shlibdeps >/dev/null || exit 0
cpack --config "$build/CPackConfig.cmake" -B packages -G DEB
dpkg-deb -x packages/quantc_*.deb deb
do_main_job deb/usr
for library in g++ libdnnl libonnx libtiff libwebpdemux; do
  dpkg-deb --field packages/quantc_*.deb Depends | grep -qF "$library"
done
