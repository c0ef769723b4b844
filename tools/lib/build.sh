# shellcheck shell=bash
# shellcheck source=tools/lib/paths.sh
source "$(dirname "${BASH_SOURCE[0]}")/paths.sh"
# shellcheck source=tools/lib/packages.sh
source "$QUANTC_ROOT/tools/lib/packages.sh"

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 generator=(-G Ninja)
  shift
  [[ ! -f $folder/CMakeCache.txt ]] || generator=()
  cmake -S "$QUANTC_ROOT" -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >&2
}

# build FOLDER [TARGET...]
build() {
  local folder=$1
  shift
  cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}" >&2
}

# python_tools NAME REQUIREMENTS: a virtual environment of that name, for a file in tools/.
python_tools() {
  local folder=$QUANTC_TOOLS_DIR/$1 requirements=$QUANTC_ROOT/tools/$2
  if cmp -s "$requirements" "$folder/requirements.txt"; then return; fi
  install_packages python3-venv
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install -q -r "$requirements"
  cp "$requirements" "$folder/requirements.txt"
}

# Installs what is missing, builds the program and puts it on PATH.
build_quantc() {
  install_packages "${BUILD_PACKAGES[@]}"
  [[ -f $QUANTC_BUILD_DIR/CMakeCache.txt ]] || configure "$QUANTC_BUILD_DIR" -DBUILD_TESTING=OFF
  build "$QUANTC_BUILD_DIR" quantc "$@"
  PATH=$QUANTC_BUILD_DIR/bin:$PATH
}

# The same for a script that the tests also call, with QUANTC_IS_BUILT=1.
use_quantc() {
  if [[ -n ${QUANTC_IS_BUILT:-} ]]; then PATH=$QUANTC_BUILD_DIR/bin:$PATH; else build_quantc "$@"; fi
}
