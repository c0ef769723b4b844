# shellcheck shell=bash
# A compiler for glibc 2.28, and what quantc links there. The manylinux tag forbids a shared library
# that needs a newer libstdc++ than that system's, which decides where each one comes from.

PORTABLE_PREFIX=$QUANTC_TOOLS_DIR/portable
PORTABLE_COMPILER=$PORTABLE_PREFIX/bin/x86_64-conda-linux-gnu
# shellcheck disable=SC2034  # read by tools/package
PORTABLE_CMAKE_OPTIONS=(
  "-DCMAKE_C_COMPILER=$PORTABLE_COMPILER-gcc" "-DCMAKE_CXX_COMPILER=$PORTABLE_COMPILER-g++"
  "-DCMAKE_PREFIX_PATH=$PORTABLE_PREFIX" "-DCMAKE_IGNORE_PREFIX_PATH=/usr;/;/usr/local"
  "-DCMAKE_MAKE_PROGRAM=$(command -v ninja)" -DCMAKE_INSTALL_LIBDIR=lib
)

from_conda_forge() {
  micromamba create -q -y -p "$PORTABLE_PREFIX" -c conda-forge gxx_impl_linux-64=12 \
    sysroot_linux-64=2.28 cli11 eigen=3.4 fmt icu=68 lerc=4.0.0=h27087fc_0 libexif libjpeg-turbo libmd libpng \
    libtiff libwebp-base libzip nlohmann_json 'spdlog>=1.15' tomlplusplus xxhash yaml-cpp-static zlib
  rm -f "$PORTABLE_PREFIX"/lib/libyaml-cpp.so*
}

# Intel's own build.
onednn_from_pypi() {
  "$1/pip" install -q --no-deps --prefix "$PWD/onednn" onednn-{,devel-}cpu-gomp==2023.2.0
  cp -r onednn/include "$PORTABLE_PREFIX"
  cp onednn/lib/libdnnl.so.3 "$PORTABLE_PREFIX/lib"
  ln -s libdnnl.so.3 "$PORTABLE_PREFIX/lib/libdnnl.so"
  cat onednn/share/doc/onednn/{LICENSE,THIRD-PARTY-PROGRAMS} >"$PORTABLE_PREFIX/licenses/onednn.txt"
}

# The parts of these that quantc uses call nothing that glibc 2.28 lacks, or it would not link.
from_debian() {
  cp -r /usr/include/{google,stb} "$PORTABLE_PREFIX/include"
  cp /usr/lib/x86_64-linux-gnu/libprotobuf.a "$PORTABLE_PREFIX/lib"
  ln -s /usr/bin/protoc "$PORTABLE_PREFIX/bin"
  "$PORTABLE_COMPILER-gcc" -O2 -DSTB_IMAGE_IMPLEMENTATION -c -x c /usr/include/stb/stb_image.h -o stb.o
  ar rcsD "$PORTABLE_PREFIX/lib/libstb.a" stb.o
  cp /usr/share/doc/libprotobuf-dev/copyright "$PORTABLE_PREFIX/licenses/protobuf.txt"
  cp /usr/share/doc/libstb-dev/copyright "$PORTABLE_PREFIX/licenses/stb.txt"
}

onnx_from_source() {
  "$1/pip" download -q --no-deps --no-binary onnx onnx==1.17.0
  tar xf onnx-*.tar.gz
  cmake -S onnx-*/ -B built -G Ninja "${PORTABLE_CMAKE_OPTIONS[@]}" --log-level=ERROR -Wno-dev \
    -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DNDEBUG" -DONNX_ML=ON \
    "-DPYTHON_EXECUTABLE=$1/python" "-DCMAKE_INSTALL_PREFIX=$PORTABLE_PREFIX" \
    -DONNX_GEN_PB_TYPE_STUBS=OFF -DCMAKE_POLICY_VERSION_MINIMUM=3.5
  build built install
  cp onnx-*/LICENSE "$PORTABLE_PREFIX/licenses/onnx.txt"
}

# Every package's but the compiler's tools, which leave nothing in the program.
conda_licenses() {
  local name folder
  jq -r '"\(.name) \(.extracted_package_dir)"' "$PORTABLE_PREFIX"/conda-meta/*.json |
    grep -vE '^(_|binutils|ld_impl|g(cc|xx)_impl|kernel-headers|sysroot|tzdata|ca-cert|libsanitizer)' |
    while read -r name folder; do
      [[ ! -d $folder/info/licenses ]] ||
        find "$folder/info/licenses" -type f -exec cat {} + >"$PORTABLE_PREFIX/licenses/$name.txt"
    done
  cat "$PORTABLE_PREFIX/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" /usr/share/common-licenses/GPL-3 \
    >"$PORTABLE_PREFIX/licenses/libgomp-and-libstdc++.txt"
}

# install_portable_libraries PYTHON_BIN
install_portable_libraries() {
  local stamp=$PORTABLE_PREFIX/recipe work
  if cmp -s "${BASH_SOURCE[0]}" "$stamp"; then return; fi
  rm -rf "$PORTABLE_PREFIX"
  from_conda_forge
  work=$PORTABLE_PREFIX/work
  mkdir "$work" "$PORTABLE_PREFIX/licenses"
  (
    cd "$work" || exit
    conda_licenses
    onednn_from_pypi "$1"
    from_debian
    onnx_from_source "$1"
  )
  rm -rf "$work"
  cp "${BASH_SOURCE[0]}" "$stamp"
}
