#include "qdq/channel_norm.h"

#include <numeric>

#include "ops/builder.h"
#include "ops/channel_moments.h"
#include "realize/rules.h"

namespace quantc::realize {

void form_channel_norms(Graph& graph) {
  for (Node* node : graph.node_list()) {
    const auto norm = node->inputs().empty() ? std::nullopt : qdq::channel_norm_at(*node);
    if (!norm) continue;
    Node& last = *norm->result->producer();
    Builder build(graph, &last, node->name);
    Ints channels_last(norm->image->rank());
    std::iota(channels_last.begin(), channels_last.end(), 0);
    std::rotate(channels_last.begin() + 1, channels_last.begin() + 2, channels_last.end());
    Value* pixels = build.transpose(norm->image, channels_last);
    const Values terms = build.add_with_results(
        2, std::string(kStandardizers), {build.add(std::string(kRunMoments), {pixels}), pixels},
        {{"groups", norm->groups}, {"epsilon", norm->epsilon}});
    replace_node(graph, last,
                 build.add("Mul", {build.add("Sub", {norm->image, terms[0]}), terms[1]}));
  }
  graph.remove_unused();
}

}  // namespace quantc::realize
