#include "ops/builder.h"
#include "ops/copy_kernels.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

using kernels::PadMode;

PadMode pad_mode(const Node& node) {
  return static_cast<PadMode>(choice_of(node, "mode", {"constant", "reflect", "edge"}));
}

Dims pad_dims(const Node& node) {
  const bool copies = pad_mode(node) != PadMode::kConstant;
  expect_dtype(node.input(2), {node.input(0)->dtype()});
  expect_single(node.input(2));
  Dims dims = dims_of(node.input(0));
  const Dims pads = shape_argument(node.input(1), "pads");
  if (pads.size() != 2 * dims.size())
    fail_input("{} pads do not suit rank {}", pads.size(), dims.size());
  for (const Dim& pad : pads) {
    if (pad.is_known() && (pad.number() > kMaxElements || pad.number() < -kMaxElements))
      fail_input("a pad of {} is too large", pad.number());
  }
  for (size_t i = 0; i < dims.size(); ++i) {
    const Dim& before = pads[i];
    const Dim& after = pads[dims.size() + i];
    if (dims[i].is_known() && before.is_known() && after.is_known()) {
      const int64_t kept = dims[i].number() + std::min<int64_t>(before.number(), 0) +
                           std::min<int64_t>(after.number(), 0);
      if (copies && kept <= 0 && (before.number() > 0 || after.number() > 0))
        fail_input("axis {} has nothing to pad with", i);
    }
    dims[i] = dims[i] + before + after;
  }
  return dims;
}

void pad_conditions(const Node& node, Conditions& conditions) {
  const Dims dims = dims_of(node.input(0));
  const Dims pads = shape_argument(node.input(1), "pads");
  for (size_t i = 0; i < dims.size(); ++i) {
    const Dim& after = pads[dims.size() + i];
    if (!(dims[i] + pads[i] + after).is_known() || !pads[i].is_known())
      conditions.at_least(dims[i] + min(pads[i], 0) + min(after, 0), 1);
  }
}

KernelCall pad_kernel(const Node& node) {
  const Dims pads = shape_argument(node.input(1), "pads");
  return pad_call(node, pad_mode(node), std::span(pads).first(pads.size() / 2));
}

void upgrade_pad(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "pads", 1);
  attribute_to_input(graph, node, "value", 2);
  if (node.input(2) != nullptr && node.input(2)->type.count() == 0)
    Graph::set_input(node, 2, nullptr);
  if (node.input(0) == nullptr || node.input(1) == nullptr || node.input(3) == nullptr) return;
  Builder build(graph, node);
  Value* none = build.ints(Ints(2 * node.input(0)->shape().size()));
  const Ints axes = constant_integers(node.input(3), "axes");
  Graph::set_input(node, 1, spread_over_axes(build, node.input(1), axes, none, 2));
  Graph::set_input(node, 3, nullptr);
}

}  // namespace

Operators pad_operators() {
  return {
      {.name = "Pad",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"mode"},
       .infer = infer_from_dims<pad_dims>,
       .kernel = pad_kernel,
       .upgrade = upgrade_pad,
       .dims = pad_dims,
       .conditions = pad_conditions,
       .settings = {1},
       .limits = "No mode wrap"},
  };
}

}  // namespace quantc::inline ops
