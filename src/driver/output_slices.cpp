#include "driver/output_slices.h"

#include "data/tensors/random_tensor.h"

namespace quantc::driver {

std::vector<std::vector<execute::Slice>> output_slices(Runner& model, const Tensors& like) {
  constexpr size_t kProbes = 8;
  std::vector<std::vector<execute::Slice>> slices = model.ports().parts;
  slices.resize(model.ports().outputs.size());
  std::vector<execute::SlicedNoise> sizes(slices.size());
  const auto needs_more = [&] {
    for (size_t i = 0; i < slices.size(); ++i) {
      if (slices[i].empty() && !sizes[i].has_enough()) return true;
    }
    return false;
  };
  for (size_t probe = 0; probe < kProbes && needs_more(); ++probe) {
    Tensors inputs;
    for (const Tensor& input : like)
      inputs.push_back(data::random_tensor(input.type(), probe * like.size() + inputs.size()));
    const Tensors outputs = model.run(
        data::with_valid_indices(inputs, [&](const Tensors& tried) { model.run(tried); }));
    for (size_t i = 0; i < slices.size(); ++i) {
      const std::vector<float> values = outputs.at(i).as_vector<float>();
      sizes[i].add(outputs[i].shape(), values, values);
    }
  }
  for (size_t i = 0; i < slices.size(); ++i) {
    if (slices[i].empty()) slices[i] = sizes[i].slices();
  }
  return slices;
}

}  // namespace quantc::driver
