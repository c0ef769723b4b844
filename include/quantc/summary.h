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

  double int8_macs_percent() const {
    return macs == 0 ? 0 : 100.0 * static_cast<double>(int8_macs) / static_cast<double>(macs);
  }
  /// With no float layer, every target gives the same bits.
  bool exact() const { return float_nodes.empty(); }
};

struct EngineInfo {
  std::string name;
  std::string target;  ///< Empty unless the engine is native.
};

struct TensorInfo {
  std::string name;
  std::string dtype;           ///< As NumPy spells it.
  std::vector<int64_t> shape;  ///< -1 for an open dimension.
};

}  // namespace quantc
