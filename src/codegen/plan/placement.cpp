#include "codegen/plan/placement.h"

#include <algorithm>

#include "codegen/plan/view.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"

namespace quantc::codegen {
namespace {

bool reads_pixels(const Node& node) {
  constexpr std::array<std::string_view, 7> kOperators{
      kIntConv,  kIntConvTranspose, kIntAveragePool, kIntResize,
      "MaxPool", "GlobalMaxPool",   "Resize"};
  return std::ranges::count(kOperators, node.op) > 0 ||
         (node.op == kIntAffine && node.attributes.get<int64_t>("axis") == 1);
}

bool keeps_axes(const Node& node) {
  constexpr std::array<std::string_view, 5> kOperators{kIntAdd, kIntMul, kIntTable, "Concat",
                                                       "Slice"};
  return std::ranges::count(kOperators, node.op) > 0;
}

}  // namespace

Placement::Placement(const Graph& graph) : open_(graph.open) {
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const bool as_pixels =
        reads_pixels(*node) || (keeps_axes(*node) && wants_pixels(node->output()));
    for (const Value* input : node->inputs()) {
      if (as_pixels && input != nullptr && holds_codes(input->dtype()) && input->rank() > 2)
        wanted_as_pixels_.insert(input);
    }
    if (node->op == "Concat") place_concat(*node);
  }
}

const Placement::Home* Placement::home_of(const Value* value) const {
  const auto found = homes_.find(value);
  return found != homes_.end() ? &found->second : nullptr;
}

std::vector<Placement::Home> Placement::slots(const Node& concat, const Home& whole) const {
  const size_t axis =
      normalize_axis(concat.attributes.get<int64_t>("axis"), concat.output()->rank());
  std::vector<Home> homes;
  Home next = whole;
  for (const Value* part : concat.inputs()) {
    homes.push_back(next);
    next.origin = next.origin + dims_in(open_, part)[axis] * whole.strides[axis];
  }
  return homes;
}

void Placement::place_concat(const Node& concat) {
  const Value* joined = concat.output();
  // The parts may already lie side by side: each of DenseNet's joins is the start of the next.
  const Home* first = home_of(concat.input(0));
  const auto is_at = [&](const Value* part, const Home& slot) {
    return home_of(part) != nullptr && *home_of(part) == slot;
  };
  if (first != nullptr && std::ranges::equal(concat.inputs(), slots(concat, *first), is_at))
    homes_.try_emplace(joined, Home(*first));

  const Dims shape = dims_in(open_, joined);
  const bool has_pixels =
      holds_codes(joined->dtype()) && std::ranges::any_of(concat.inputs(), [](const Value* part) {
        return produced_by(part, kIntConv) != nullptr;
      });
  const Dims strides =
      strides_along(shape, wants_pixels(joined) || has_pixels ? 1 : shape.size() - 1);
  const std::vector<Home> homes =
      slots(concat, homes_.try_emplace(joined, Home{joined, 0, strides}).first->second);
  for (size_t i = 0; i < homes.size(); ++i) homes_.try_emplace(concat.input(i), homes[i]);
  place_sliced(concat, homes);
}

/// A tensor whose slices lie side by side again, all of them and in order, is computed there.
void Placement::place_sliced(const Node& concat, const std::vector<Home>& homes) {
  for (size_t first = 0; first < homes.size(); ++first) {
    const Node* slice = produced_by(concat.input(first), "Slice");
    if (slice == nullptr) continue;
    const Value* whole = slice->input(0);
    const Home& start = homes[first];
    Dim rest = product_of(dims_in(open_, whole));
    for (size_t i = first; i < homes.size() && !rest.is(0); ++i) {
      const Node* part = produced_by(concat.input(i), "Slice");
      const auto read = part != nullptr && part->input(0) == whole
                            ? operator_of(*part).strided(*part, start.strides)
                            : std::nullopt;
      if (!read || Home{start.owner, start.origin + read->origin, read->strides} != homes[i]) break;
      rest = rest - product_of(dims_in(open_, part->output()));
    }
    if (rest.is(0)) homes_.try_emplace(whole, start);
  }
}

}  // namespace quantc::codegen
