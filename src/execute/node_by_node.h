#pragma once

#include <functional>
#include <span>

#include "execute/engine.h"
#include "ir/graph.h"

namespace quantc::execute {

/// One node, just after it has run on every feed.
struct NodeRun {
  const Node& node;
  Engine& engine;                      ///< Runs this node alone.
  const Values& operands;              ///< Its inputs that are not constants.
  const std::vector<Tensors>& inputs;  ///< For each feed, those operands.
  std::vector<Tensors>& outputs;       ///< For each feed. Later nodes see changes to them.
};

/// Runs a float or QDQ graph of known shapes with all `feeds` abreast, so that `visit` can act on
/// what a node gives for all of them before the next node starts.
void run_node_by_node(const Graph& graph, std::span<const Tensors> feeds,
                      const std::function<void(const NodeRun&)>& visit);

/// The first of `feeds` and those shaped like it: up to `most`, and as many as let `graph`, bound
/// to that shape, run abreast in about half a gigabyte.
std::vector<Tensors> feeds_abreast(const Graph& graph, std::span<const Tensors> feeds, size_t most);

}  // namespace quantc::execute
