# shellcheck shell=bash
# The Debian and Ubuntu packages that the scripts need, and how to get them.

# shellcheck disable=SC2034  # read by the scripts that source this file
{
  BUILD_PACKAGES=(g++ cmake ninja-build libcli11-dev libdnnl-dev libeigen3-dev libexif-dev
    libfmt-dev libicu-dev libjpeg-dev libmd-dev libonnx-dev libpng-dev libprotobuf-dev
    libspdlog-dev libstb-dev libtiff-dev libtomlplusplus-dev libwebp-dev libxxhash-dev libyaml-cpp-dev
    libzip-dev nlohmann-json3-dev protobuf-compiler zlib1g-dev)
  DEMO_PACKAGES=(dataset-fashion-mnist)
  TEST_PACKAGES=(clang dpkg-dev file git libgmock-dev libgtest-dev libonnx-testdata
    librapidcheck-dev python3-numpy)
  FUZZ_PACKAGES=(clang libclang-rt-dev libomp-dev)
  ARM_PACKAGES=(qemu-user)
  [[ $(uname -m) == aarch64 ]] || ARM_PACKAGES+=(g++-aarch64-linux-gnu)
  ARM_MODEL_PACKAGES=(llvm-19)
  WINDOWS_PACKAGES=(wine wine64)
  PACKAGING_PACKAGES=(dpkg-dev file jq)
  BROWSER_PACKAGES=(chromium fonts-dejavu-core)
  LINT_PACKAGES=(clang-format clang-tidy git jq libomp-dev shellcheck)
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; going on as if these were installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
