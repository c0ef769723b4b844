#include "quantize/calibrate/joins.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "ops/clamp.h"
#include "ops/operator.h"
#include "qdq/patterns.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

/// A part this much smaller than another would keep two bits or fewer.
constexpr float kMostRangeRatio = 64;

bool is_layer(const Node* node) { return operator_of(*node).depth != nullptr; }

bool keeps_ranges(const Node* node) {
  return node->output()->dtype() == DType::kF32 &&
         (node->op == "Concat" || qdq::only_moves_values(*node) || qdq::is_average_pool(*node) ||
          qdq::is_interpolation(*node) || clamp_bounds(*node));
}

void keep_up_to_layers(const Node* concat, const std::string& reason,
                       std::map<std::string, std::string>& reasons) {
  for (std::vector<const Node*> pending{concat}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!reasons.try_emplace(node->output()->name(), reason).second || is_layer(node)) continue;
    std::ranges::copy_if(node->output()->users(), std::back_inserter(pending),
                         [](const Node* user) { return is_layer(user) || keeps_ranges(user); });
  }
}

}  // namespace

Joins::Joins(const Graph& graph) {
  std::unordered_set<const Node*> reach_as_they_are;
  std::unordered_set<const Node*> reach_somehow;
  for (auto position = graph.nodes().rbegin(); position != graph.nodes().rend(); ++position) {
    const Node* node = &*position;
    const auto leads_to = [&](const std::unordered_set<const Node*>& nodes) {
      return std::ranges::any_of(node->output()->users(),
                                 [&](const Node* user) { return nodes.contains(user); });
    };
    if (is_layer(node) || (keeps_ranges(node) && leads_to(reach_as_they_are)))
      reach_as_they_are.insert(node);
    if (is_layer(node) || leads_to(reach_somehow)) reach_somehow.insert(node);
    if (node->op != "Concat" || node->output()->dtype() != DType::kF32) continue;
    if (reach_as_they_are.contains(node)) read_by_layers_.push_back(node);
    if (!reach_somehow.contains(node)) in_tail_.push_back(node);
  }
}

std::vector<std::string> Joins::observed_names() const {
  std::vector<std::string> names;
  for (const Node* concat : read_by_layers_) {
    for (const Value* part : concat->inputs()) {
      if (part->constant() == nullptr) names.push_back(part->name());
    }
  }
  return names;
}

std::map<std::string, std::string> Joins::unlike_ranges(const Ranges& ranges) const {
  std::map<std::string, std::string> reasons;
  for (const Node* concat : read_by_layers_) {
    float least = INFINITY;
    float most = 0;
    for (const Value* part : concat->inputs()) {
      const auto found = ranges.find(part->name());
      const float size =
          found != ranges.end() ? std::max(-found->second.low, found->second.high) : 0;
      least = size > 0 ? std::min(least, size) : least;
      most = std::max(most, size);
    }
    if (most <= least * kMostRangeRatio) continue;
    const std::string reason = fmt::format("{} joins unlike ranges, up to {:.3g} and up to {:.3g}",
                                           describe(*concat), least, most);
    log_warning("{}; it and the layers that read it stay float", reason);
    keep_up_to_layers(concat, reason, reasons);
  }
  return reasons;
}

void Joins::log_tail() const {
  if (in_tail_.empty()) return;
  log_info("the tail with {}{} stays float: no layer follows, and its parts may have unlike ranges",
           describe(*in_tail_.front()),
           in_tail_.size() > 1 ? fmt::format(" and {} more", in_tail_.size() - 1) : "");
}

}  // namespace quantc::quantization
