#pragma once

#include <functional>
#include <span>

#include "execute/engine.h"
#include "ir/graph.h"

namespace quantc::execute {

/// One node, just after it has run on every feed.
struct NodeRun {
  const Node& node;
  const std::vector<std::shared_ptr<Engine>>&
      engines;                         ///< For each feed; they run this node alone.
  const Values& operands;              ///< Its inputs that are not constants.
  const std::vector<Tensors>& inputs;  ///< For each feed, those operands.
  std::vector<Tensors>& outputs;       ///< For each feed. Later nodes see changes to them.
};

/// Runs a float or QDQ graph with all `feeds` abreast, so that `visit` can act on what a node gives
/// for all of them before the next node starts. The nodes are those of the graph that is returned,
/// which is bound to the first feed's shapes.
Graph run_node_by_node(const Graph& graph, std::span<const Tensors> feeds,
                       const std::function<void(const NodeRun&)>& visit);

/// The first of `feeds`: up to `most`, and as many as run abreast in about half a gigabyte.
std::span<const Tensors> feeds_abreast(const Graph& graph, std::span<const Tensors> feeds,
                                       size_t most);

}  // namespace quantc::execute
