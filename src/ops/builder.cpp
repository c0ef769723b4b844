#include "ops/builder.h"

#include "ops/operator.h"
#include "ops/trace.h"

namespace quantc::inline ops {

Value* Builder::add(const std::string& op, const Values& inputs, Attributes attributes) {
  return add_with_results(1, op, inputs, std::move(attributes))[0];
}

Values Builder::add_with_results(size_t count, const std::string& op, const Values& inputs,
                                 Attributes attributes) {
  const std::vector<std::string> names(count, name_ + "/" + op);
  return settle_node(graph_,
                     graph_.add_node(op, name_, inputs, names, std::move(attributes), before_));
}

Value* Builder::constant(Tensor tensor, std::string_view role) {
  return graph_.add_constant(fmt::format("{}/{}", name_, role), std::move(tensor));
}

Value* Builder::cast(Value* value, DType dtype) {
  return value->dtype() == dtype ? value : add("Cast", {value}, {{"to", info(dtype).onnx_code}});
}

Value* Builder::sizes(const Dims& elements, Shape shape) {
  if (!std::ranges::all_of(elements, &Dim::is_known))
    return add(std::string(kSizes), {},
               {{"elements", elements}, {"shape", shape}, {"to", info(DType::kS64).onnx_code}});
  Ints numbers(elements.size());
  std::ranges::transform(elements, numbers.begin(), &Dim::number);
  return constant(Tensor::of(std::move(shape), numbers));
}

Value* Builder::dimensions(Value* value, size_t begin, size_t end) {
  return add("Shape", {value},
             {{"start", static_cast<int64_t>(begin)}, {"end", static_cast<int64_t>(end)}});
}

Value* Builder::positions(Value* value, size_t axis) {
  Value* extent = reshape(dimensions(value, axis, axis + 1), {});
  return add("Range", {number(0, DType::kS64), extent, number(1, DType::kS64)});
}

}  // namespace quantc::inline ops
