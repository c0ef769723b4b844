#pragma once

#include "ir/graph.h"

namespace quantc::inline ops {

/// A recurrent layer in int8, which `realize` forms. It has the attributes and inputs of the
/// operator that `cell` names, but in place of X the products of X and W for all directions and
/// gates, and in place of W the scale of each row of R, which is int8.
inline constexpr const char* kRecurrent = "quantc.Recurrent";

inline bool is_recurrent(const Node& node) {
  return node.op == "LSTM" || node.op == "GRU" || node.op == "RNN";
}

}  // namespace quantc::inline ops
