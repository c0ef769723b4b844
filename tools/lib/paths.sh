# shellcheck shell=bash
# Where the scripts keep things. Everything that can be rebuilt, bar the build, is outside the checkout.
QUANTC_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export QUANTC_ROOT
export QUANTC_BUILD_DIR="${QUANTC_BUILD_DIR:-$QUANTC_ROOT/build}"
export QUANTC_TOOLS_DIR="${QUANTC_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/quantc-tools}"
export QUANTC_MODELS_DIR="$QUANTC_TOOLS_DIR/models"
export QUANTC_CASES_DIR="$QUANTC_TOOLS_DIR/cases"
export QUANTC_PYTHON_DIR="$QUANTC_TOOLS_DIR/python"
export QUANTC_PYTHON="$QUANTC_PYTHON_DIR/bin/python"
export QUANTC_KERAS_DIR="$QUANTC_TOOLS_DIR/python-keras"
export QUANTC_SASS_TOOLS_DIR="$QUANTC_TOOLS_DIR/sass-tools"
export QUANTC_ZIG="$QUANTC_TOOLS_DIR/zig/program/zig"
# Photographs for the real models: calib/, val/ and val.txt (docs/development.md).
export QUANTC_IMAGES_DIR="${QUANTC_IMAGES_DIR:-$QUANTC_ROOT/../shared/images}"
# Photographs with boxes and masks (docs/development.md).
export QUANTC_COCO_DIR="${QUANTC_COCO_DIR:-$QUANTC_ROOT/../shared/coco}"
# Trained models from other exporters, for the full tests (docs/development.md).
export QUANTC_FOREIGN_DIR="${QUANTC_FOREIGN_DIR:-$QUANTC_ROOT/../shared/models}"
