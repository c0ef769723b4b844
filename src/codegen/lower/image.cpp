#include "kernels/integer/image.h"

#include "codegen/lower/lowering.h"
#include "kernels/integer/pixels.h"
#include "passes/simplify_rules.h"

namespace quantc::codegen {

void lower_pixel_table(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const size_t axis = axis_of(node);
  const TensorType& type = node.output()->type;
  const View& output = step.outputs[0].view;
  const std::string_view stored = node.input(1)->constant()->bytes();
  std::vector<uint8_t> table(stored.begin(), stored.end());
  for (uint8_t& byte : table) byte ^= output.shifted ? 128U : 0U;
  const Dim pixels = count_of(node.output()) / type.shape[axis];
  const auto params =
      Sized<kernels::PixelTableParams>::of(pixels, output.strides[axis == 1 ? 3 : 2]);
  const CppName name("look_up_pixels", fmt::format("uint{}_t", 8 * info(type.dtype).size),
                     type.shape[axis], node.attributes.flag("reversed"));
  KernelCall call =
      to.kernel("pixels.h", name, params, task_count(count_of(node.output()), pixels));
  call.tables = {Tensor::list(table)};
  to.add(step, std::move(call));
}

void lower_image(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const Dims& planes = step.inputs[0].shape;
  const Ints border = step.nodes.size() > 1 ? passes::zero_border(*step.nodes[0]).value() : Ints(4);
  const auto axis = [&](size_t index) {
    return AxisDims{.input = planes[2 + index],
                    .output = step.outputs[0].shape[2 + index],
                    .pad_begin = border[index],
                    .pad_end = border[2 + index]};
  };
  const auto term = [&](size_t position, int channel, float absent) {
    if (node.input(position) == nullptr) return absent;
    const auto terms = node.input(position)->constant()->as_vector<float>();
    return terms[channel % terms.size()];
  };
  const WindowDims window{planes[0], 3, axis(0), axis(1)};
  Sized<kernels::QuantizeImageParams> p;
  p.set(p->window, window.sized());
  p->output = output_params(node);
  for (int channel = 0; channel < 3; ++channel) {
    p->scales[channel] = term(1, channel, 1);
    p->factors[channel] = term(2, channel, 1);
    p->addends[channel] = term(3, channel, 0);
  }
  const Dim tasks = task_count(count_of(node.output()) * 2, window.batch * window.y.output);
  to.add(step, to.kernel("image.h", {"quantize_image", to.isa}, p, tasks));
}

}  // namespace quantc::codegen
