#include "quantc/compile.h"

#include "driver/library_job.h"
#include "quantize/realize.h"
#include "support/log.h"
#include "support/stopwatch.h"

namespace quantc {

CompileResult compile(const CompileOptions& options) {
  const Stopwatch clock;
  const LibraryJob job(options, {options.model});
  const Model model = Model::load(options.model, options.input);
  if (!is_quantized(model.graph))
    log_warning("{} is a float model; `quantc quantize` would make it faster",
                options.model.string());
  const std::string preprocess = model.inputs.stated_preprocess_json();
  OutputFiles files;
  CompileResult result =
      job.build(realize_for(model, model.inputs.fixed_shapes()), preprocess, model.inputs, files);
  files.commit();
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
