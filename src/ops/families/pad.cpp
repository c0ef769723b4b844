#include "ops/builder.h"
#include "ops/copy_kernels.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

enum class PadMode { kConstant, kReflect, kEdge };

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

/// The position within [low, high) that padding shows at `position`, or -1 for the constant.
int64_t padded_source(PadMode mode, int64_t position, int64_t low, int64_t high) {
  if (position >= low && position < high) return position;
  if (mode == PadMode::kConstant) return -1;
  const int64_t span = high - 1 - low;
  if (mode == PadMode::kEdge || span == 0) return position < low ? low : high - 1;
  return high - 1 - std::abs(std::abs(position - low) % (2 * span) - span);
}

KernelCall pad_kernel(const Node& node) {
  const Shape& shape = node.input(0)->shape();
  const Ints pads = constant_integers(node.input(1), "pads");
  const PadMode mode = pad_mode(node);
  std::vector<Ints> sources(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    // A negative pad crops first.
    const int64_t low = std::max<int64_t>(-pads[axis], 0);
    const int64_t high = shape[axis] + std::min<int64_t>(pads[shape.size() + axis], 0);
    for (int64_t i = 0; i < node.output()->shape()[axis]; ++i)
      sources[axis].push_back(padded_source(mode, i - pads[axis], low, high));
  }
  return remap_call(node, sources, std::nullopt);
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
       .limits = "No mode wrap"},
  };
}

}  // namespace quantc::inline ops
