#include "kernels/integer/image.h"

#include "codegen/steps.h"
#include "kernels/integer/pixels.h"

namespace quantc {
namespace {

/// On a GPU, a pixel of codes takes four bytes, so that the tensor cores' copies are aligned.
View define_pixels(const Lowering& to, const Value* value, size_t axis) {
  TensorType stored = value->type;
  if (to.target.gpu && is_8bit(stored.dtype)) stored.shape[axis] = 4;
  View view{to.plan.add_activation(stored.bytes()), steps_along(stored.shape, axis),
            stored.dtype == DType::kS8};
  to.layouts.define_as(value, view);
  return view;
}

}  // namespace

void lower_pixel_table(const Lowering& to, const Node& node) {
  const auto axis = static_cast<size_t>(node.attributes.get<int64_t>("axis"));
  const TensorType& type = node.output()->type;
  const Plan::Buffer input = to.layouts.plain(node.input(0));
  const View output = define_pixels(to, node.output(), axis);
  std::string table(node.input(1)->constant()->bytes());
  for (char& code : table) code ^= output.shifted ? '\x80' : '\0';
  const kernels::PixelTableParams params{static_cast<int>(type.count() / type.shape[axis]),
                                         static_cast<int>(output.steps[axis == 1 ? 3 : 2])};
  const std::string name =
      fmt::format("look_up_pixels<uint{}_t, {}, {}>", 8 * info(type.dtype).size, type.shape[axis],
                  node.attributes.flag("reversed"));
  to.plan.add_step(
      node.name, integer_kernel("pixels.h", name, params, task_count(type.count(), params.pixels)),
      {input, to.plan.add_constant(table)}, {output.buffer});
}

void lower_image(const Lowering& to, const ImageInput& image) {
  const Node& node = *image.quantize;
  const auto axis = [&](size_t index) {
    return kernels::WindowAxis{.input = static_cast<int>(image.planes->shape()[2 + index]),
                               .output = static_cast<int>(node.output()->shape()[2 + index]),
                               .pad_begin = static_cast<int>(image.border[index]),
                               .pad_end = static_cast<int>(image.border[2 + index])};
  };
  const auto term = [&](size_t position, int channel, float absent) {
    if (node.input(position) == nullptr) return absent;
    const auto terms = node.input(position)->constant()->as_vector<float>();
    return terms[channel % terms.size()];
  };
  kernels::QuantizeImageParams p{};
  p.window = {static_cast<int>(image.planes->shape()[0]), 3, axis(0), axis(1)};
  p.output = output_params(node);
  for (int channel = 0; channel < 3; ++channel) {
    p.scales[channel] = term(1, channel, 1);
    p.factors[channel] = term(2, channel, 1);
    p.addends[channel] = term(3, channel, 0);
  }
  const Plan::Buffer input = to.layouts.plain(image.planes);
  const View output = define_pixels(to, node.output(), 1);
  const int tasks =
      task_count(node.output()->type.count() * 2, int64_t{p.window.batch} * p.window.y.output);
  to.plan.add_step(node.name, integer_kernel("image.h", "quantize_image<Isa>", p, tasks), {input},
                   {output.buffer});
}

}  // namespace quantc
