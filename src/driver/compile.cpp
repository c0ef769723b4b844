#include "quantc/compile.h"

#include "driver/library_job.h"
#include "quantize/write/weights_only.h"
#include "support/log.h"
#include "support/stopwatch.h"

namespace quantc {

CompileResult compile(const CompileOptions& options) {
  const Stopwatch clock;
  onnx_io::ImportedModel imported = onnx_io::import_onnx(options.model, options.input.outputs);
  TakenFiles inputs{options.model, options.input.config};
  inputs.add_all(imported.external_files);
  const driver::LibraryJob job(options, inputs);
  const std::string digest = sha256_of(read_file(options.model), imported.external_files);
  driver::Model model = driver::Model::from(std::move(imported), options.model, options.input);
  model.inputs.check_dims();
  model.run_passes();
  model.apply_task(options.input);
  if (quantization::has_float_activations(model.graph))
    log_warning("{} is a float model; `quantc quantize` would make it faster",
                options.model.string());
  const std::string preprocess = model.inputs.stated_preprocess_json();
  OutputFiles files(inputs);
  CompileResult result = job.build(driver::realize_open(model, model.usual_shapes()), preprocess,
                                   model.inputs, digest, files);
  files.commit();
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
