#include "quantc/compile.h"

#include "driver/library_job.h"
#include "quantize/weights_only.h"
#include "support/log.h"
#include "support/stopwatch.h"

namespace quantc {

CompileResult compile(const CompileOptions& options) {
  const Stopwatch clock;
  ImportedModel imported = import_onnx(options.model);
  TakenFiles inputs{options.model, options.input.config};
  inputs.add_all(imported.external_files);
  const LibraryJob job(options, inputs);
  Model model = Model::from(std::move(imported), options.model, options.input);
  model.run_passes();
  if (has_only_int8_weights(model.graph))
    log_warning("{} is a float model; `quantc quantize` would make it faster",
                options.model.string());
  const std::string preprocess = model.inputs.stated_preprocess_json();
  OutputFiles files(inputs);
  CompileResult result =
      job.build(realize_for(model, model.inputs.fixed_shapes()), preprocess, model.inputs, files);
  files.commit();
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
