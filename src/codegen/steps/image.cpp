#include "kernels/integer/image.h"

#include "codegen/steps.h"

namespace quantc {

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
  TensorType stored = node.output()->type;
  if (to.target.gpu) stored.shape[1] = 4;  // see kernels/cuda/image.h
  const View output{to.plan.add_activation(stored.bytes()), steps_along(stored.shape, 1),
                    stored.dtype == DType::kS8};
  to.layouts.define_as(node.output(), output);
  const int tasks =
      task_count(node.output()->type.count() * 2, int64_t{p.window.batch} * p.window.y.output);
  to.plan.add_step(node.name, integer_kernel("image.h", "quantize_image<Isa>", p, tasks), {input},
                   {output.buffer});
}

}  // namespace quantc
