#include "driver/runner_checks.h"

#include "data/tensors/random_tensor.h"
#include "data/tensors/stacks.h"
#include "execute/reference_engine.h"
#include "support/log.h"
#include "support/text.h"
#include "support/threads.h"

namespace quantc::driver {

std::vector<library::Check> runner_checks(const Graph& realized, const ModelInputs& inputs,
                                          const std::optional<data::Dataset>& data) {
  constexpr size_t kMostSamples = 4;
  const Signature signature = signature_of(realized.inputs());
  std::vector<library::Check> checks;
  const auto reference = execute::make_reference_engine(realized.clone());
  if (data) {
    data::Feeder feeder(data::unstacked(*data, signature),
                        {signature, inputs.format_for(*data).preprocess}, thread_count(),
                        kMostSamples);
    while (auto feed = feeder.next()) checks.push_back({std::move(feed->inputs), {}});
  } else {
    checks.push_back(
        {data::with_valid_indices(data::random_tensors(signature),
                                  [&](const Tensors& tried) { reference->run(tried); }),
         {}});
  }
  log_info("running the reference on {} for the runner", counted(checks.size(), "input"));
  for (library::Check& check : checks) check.outputs = reference->run(check.inputs);
  return checks;
}

}  // namespace quantc::driver
