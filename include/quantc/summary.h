#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace quantc {

struct FloatNode {
  std::string name;
  std::string op;
  std::string reason;
};

/// How much of a model runs in integers.
struct Coverage {
  int64_t macs = 0;  ///< Multiply-adds of one run.
  int64_t int8_macs = 0;
  std::vector<FloatNode> float_nodes;
  int64_t wide_macs = 0;  ///< Those of `int8_macs` whose activations have 16 bits.

  double wide_macs_percent() const {
    return macs == 0 ? 0 : 100.0 * static_cast<double>(wide_macs) / static_cast<double>(macs);
  }
  double int8_macs_percent() const {
    return macs == 0 ? 0 : 100.0 * static_cast<double>(int8_macs) / static_cast<double>(macs);
  }
  /// With no float layer, every target gives the same bits.
  bool exact() const { return float_nodes.empty(); }
};

/// A step that --calib-method auto tried, on top of those that it had kept.
struct RecoveryStep {
  std::string name;
  double sqnr_db = 0;  ///< On the calibration samples held back from fitting.
  bool kept = false;
};

/// An int8 layer against the float model's. Errors are signal-to-noise ratios of its result.
struct LayerError {
  std::string name;
  std::string op;
  size_t position = 0;        ///< In the graph's order.
  double own_db = 0;          ///< From rounding its own data and weights.
  double accumulated_db = 0;  ///< With the error of all that comes before it.
  double share_percent = 0;   ///< An estimate of its part in the error of the model's outputs.
};

struct EngineInfo {
  std::string name;
  std::string target;  ///< Empty unless the engine is native.
};

struct TensorInfo {
  std::string name;
  std::string dtype;           ///< As NumPy spells it.
  std::vector<int64_t> shape;  ///< -1 for an open dimension; for a library, the usual shape.
  std::vector<std::string> dims = {};  ///< For a library, the name of each axis that is open.
};

}  // namespace quantc
