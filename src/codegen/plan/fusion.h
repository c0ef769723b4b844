#pragma once

#include "codegen/plan/schedule.h"

// Chains of nodes that run as one step, so that what lies between them never goes to memory.
// Every rounding stays where it was.

namespace quantc::codegen {

/// The graph's nodes as steps, in an order in which they can run. The steps have no operands yet.
std::vector<Step> fuse(const Graph& graph);

/// An Add or a Where on an attention's scores.
struct Masking {
  const Node* node;
  const Value* mask;
  const Value* scores;
  std::optional<float> filler = {};  ///< Of a Where.
  bool fills_where_true = false;
};
/// Those among the step's nodes, in order.
std::vector<Masking> maskings_of(const Step& attention);

struct PrologueOperands {
  const Value* data;
  const Value* gate = nullptr;  ///< Null for a BatchNorm.
};
/// `data` is null if the node can be no prologue.
PrologueOperands prologue_operands(const Node& node);

}  // namespace quantc::codegen
