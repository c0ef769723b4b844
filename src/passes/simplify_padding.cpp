#include <algorithm>

#include "ops/clamp.h"
#include "passes/constant_math.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

/// Whether the pool gives the same with its own padding, which is no value at all, as with zeros.
bool pool_may_pad(const Node& pool, const Value* image, const Ints& own, const Ints& border) {
  const Ints& kernel = pool.attributes.get<Ints>("kernel_shape");
  const Ints dilations = pool.attributes.get_or("dilations", Ints{});
  if (pool.attributes.flag("ceil_mode") ||
      std::ranges::count(dilations, 1) != std::ssize(dilations))
    return false;
  for (size_t i = 0; i < border.size(); ++i) {
    if (own[i] != 0 || border[i] >= kernel[i % kernel.size()]) return false;
  }
  const auto bounds =
      image->producer() != nullptr ? clamp_bounds(*image->producer()) : std::nullopt;
  return pool.op == "AveragePool" || (bounds && bounds->low >= 0);
}

}  // namespace

std::optional<Ints> zero_border(const Node& pad) {
  const Tensor* amounts = pad.input(1)->constant();
  if (amounts == nullptr || pad.output()->dtype() != DType::kF32 ||
      pad.attributes.get_or<std::string>("mode", "constant") != "constant" ||
      (pad.input(2) != nullptr && single_number(pad.input(2)) != 0))
    return std::nullopt;
  constexpr int64_t kWidestBorder = 1024;
  const Ints all = amounts->as_vector<int64_t>();
  Ints border;
  for (size_t i = 0; i < all.size(); ++i) {
    const bool is_spatial = i % (all.size() / 2) >= 2;
    if (all[i] < 0 || all[i] > (is_spatial ? kWidestBorder : 0)) return std::nullopt;
    if (is_spatial) border.push_back(all[i]);
  }
  return border;
}

/// A border of zeros becomes the padding of the window that reads it.
Value* simplify_padding(Builder& build, const Node& node) {
  if (node.op != "Conv" && node.op != "MaxPool" && node.op != "AveragePool") return nullptr;
  const Node* pad = produced_by(node.input(0), "Pad");
  const auto border = pad != nullptr ? zero_border(*pad) : std::nullopt;
  const auto auto_pad = node.attributes.get_or<std::string>("auto_pad", "NOTSET");
  if (!border || auto_pad.starts_with("SAME") || node.outputs().size() != 1) return nullptr;
  Ints pads(border->size());
  if (auto_pad == "NOTSET") pads = node.attributes.get_or("pads", pads);
  if (node.op != "Conv" && !pool_may_pad(node, pad->input(0), pads, *border)) return nullptr;
  std::ranges::transform(pads, *border, pads.begin(), std::plus());
  Attributes attributes = node.attributes;
  attributes.erase("auto_pad");
  attributes.set("pads", pads);
  if (node.op == "AveragePool") attributes.set("count_include_pad", 1);
  Values inputs = node.inputs();
  inputs[0] = pad->input(0);
  return build.add(node.op, inputs, std::move(attributes));
}

}  // namespace quantc::passes
