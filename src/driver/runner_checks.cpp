#include "driver/runner_checks.h"

#include "data/tensors/random_tensor.h"
#include "data/tensors/stacks.h"
#include "execute/reference_engine.h"
#include "ir/axis_limits.h"
#include "passes/bind_shapes.h"
#include "support/log.h"
#include "support/text.h"
#include "support/threads.h"

namespace quantc::driver {

namespace {

/// With each open axis at some other size that the model takes: smaller if it can be.
std::vector<Shape> other_shapes(const Graph& graph) {
  const ShapeCheck check(graph.open);
  AxisSizes sizes = graph.open.usual_sizes();
  for (const OpenAxis& axis : graph.open.axes) {
    const AxisLimits limits = limits_of(graph.open, axis);
    constexpr int64_t kMostTries = 256;
    const int64_t first =
        axis.usual > limits.least ? std::max(limits.least, axis.usual * 3 / 5) : axis.usual + 1;
    for (int64_t size = first; size < first + kMostTries; ++size) {
      AxisSizes tried = sizes;
      tried[axis.name] = size;
      for (const std::string& name : limits.equals) tried[name] = size;
      if (size == axis.usual || check.failure(tried) != nullptr) continue;
      sizes = tried;
      break;
    }
  }
  return passes::input_shapes_at(graph, sizes);
}

}  // namespace

std::vector<library::Check> runner_checks(const Graph& realized, const ModelInputs& inputs,
                                          const std::optional<data::Dataset>& data) {
  constexpr size_t kMostSamples = 4;
  const auto reference = [&](const Tensors& given) {
    return execute::make_reference_engine(passes::bind_shapes(realized, shapes_of(given)))
        ->run(given);
  };
  Signature signature = signature_of(realized.inputs());
  std::vector<library::Check> checks;
  if (data) {
    data::Feeder feeder(data::unstacked(*data, signature),
                        {signature, inputs.format_for(*data).preprocess}, thread_count(),
                        kMostSamples);
    while (auto feed = feeder.next()) {
      const AxisSizes sizes = passes::axis_sizes(realized, shapes_of(feed->inputs));
      if (const Condition* failure = ShapeCheck(realized.open).failure(sizes))
        fail_input("{}: {} does not take its shape; give other --runner-data",
                   feed->samples[0].name(), failure->cause);
      checks.push_back({std::move(feed->inputs), {}});
    }
  }
  // The runner times its last check.
  const auto add_random = [&](const std::vector<Shape>& shapes, bool is_last) {
    for (size_t i = 0; i < shapes.size(); ++i) signature[i].type.shape = shapes[i];
    checks.insert(is_last ? checks.end() : checks.begin(),
                  {data::with_valid_indices(data::random_tensors(signature), reference), {}});
  };
  const std::vector<Shape> usual = passes::input_shapes_at(realized, realized.open.usual_sizes());
  const std::vector<Shape> other = other_shapes(realized);
  if (checks.empty() || shapes_of(checks.back().inputs) != usual) add_random(usual, true);
  if (other != usual) add_random(other, false);
  log_info("running the reference on {} for the runner", counted(checks.size(), "input"));
  for (library::Check& check : checks) check.outputs = reference(check.inputs);
  return checks;
}

}  // namespace quantc::driver
