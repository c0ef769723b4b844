#include "driver/runner_checks.h"

#include "data/random_tensor.h"
#include "execute/reference_engine.h"
#include "support/log.h"
#include "support/text.h"
#include "support/threads.h"

namespace quantc {

std::vector<Check> runner_checks(const Graph& realized, const ModelInputs& inputs,
                                 const std::optional<Dataset>& data) {
  constexpr size_t kMostSamples = 4;
  const Signature signature = signature_of(realized.inputs());
  std::vector<Check> checks;
  if (data) {
    Feeder feeder(*data, {signature, inputs.format_for(*data).preprocess}, thread_count(),
                  kMostSamples);
    while (auto feed = feeder.next()) checks.push_back({std::move(feed->inputs), {}});
  } else {
    checks.push_back({random_tensors(signature), {}});
  }
  log_info("running the reference on {} for the runner", counted(checks.size(), "input"));
  const auto reference = make_reference_engine(realized.clone());
  for (Check& check : checks) check.outputs = reference->run(check.inputs);
  return checks;
}

}  // namespace quantc
