#include "ops/channel_moments.h"

#include "kernels/generic/channel_moments.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Dim pixels_of(const Dims& image) { return extent_of(image, 1, image.size() - 1); }

Dims run_moments_dims(const Node& node) {
  const Dims image = dims_of(node.input(0));
  return {image[0], ceil_div(pixels_of(image), kernels::ChannelMomentsParams::kRun), 2,
          image.back()};
}

Dims standardizers_dims(const Node& node) {
  const Dims image = dims_of(node.input(1));
  Dims dims{image[0], image.back()};
  dims.resize(image.size(), 1);
  return dims;
}

Types infer_standardizers(const Node& node) {
  const TensorType type = infer_from_dims<standardizers_dims>(node).at(0);
  return {type, type};
}

Sized<kernels::ChannelMomentsParams> moments_params(const Node& node) {
  const Dims image = dims_of(node.inputs().back());
  return Sized<kernels::ChannelMomentsParams>::of(image[0], pixels_of(image), image.back(),
                                                  Dim(node.attributes.integer("groups", 1)),
                                                  node.attributes.real("epsilon", 0));
}

KernelCall run_moments_kernel(const Node& node) {
  return portable_kernel<kernels::moments_of_runs>(
      "channel_moments.h", "moments_of_runs", moments_params(node),
      task_count(count_of(node.input(0)) / 2, extent_of(dims_of(node.output()), 0, 2)));
}

KernelCall standardizers_kernel(const Node& node) {
  return portable_kernel<kernels::standardizers_of_groups>(
      "channel_moments.h", "standardizers_of_groups", moments_params(node),
      task_count(4 * count_of(node.input(0)),
                 dims_of(node.output())[0] * node.attributes.get<int64_t>("groups")));
}

}  // namespace

Operators channel_moments_operators() {
  return {
      {.name = kRunMoments,
       .infer = infer_from_dims<run_moments_dims>,
       .kernel = run_moments_kernel,
       .dims = run_moments_dims},
      {.name = kStandardizers,
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"epsilon", "groups"},
       .infer = infer_standardizers,
       .kernel = standardizers_kernel,
       .dims = standardizers_dims,
       .settings = {1}},
  };
}

}  // namespace quantc::inline ops
