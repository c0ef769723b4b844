#include "quantc/quantize.h"

#include "driver/library_job.h"
#include "driver/quantization.h"
#include "onnx/export.h"
#include "support/stopwatch.h"

namespace quantc {
namespace {

struct QuantizedFile {
  std::string bytes;
  QuantizationOutcome outcome;
  size_t source_bytes;
};

QuantizedFile quantize_file(const QuantizeOptions& options) {
  Model model = Model::load(options.model, options.input);

  QuantizationOutcome outcome = quantize_model(model, options.quantization);
  return {export_onnx(model.graph), std::move(outcome), model.fingerprint.bytes_added()};
}

/// Open dimensions other than the batch are those that calibration saw, unless --shape gives them.
InputOptions with_sample_shapes(const InputOptions& given, const Signature& inputs,
                                const std::vector<Shape>& seen) {
  InputOptions options{given.batch, given.shapes, {}};
  if (options.shapes.contains("") || seen.size() != inputs.size()) return options;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Shape shape = seen[i];
    if (shape.empty() || !may_equal(shape, inputs[i].type.shape)) continue;
    shape[0] = given.batch.value_or(std::max<int64_t>(1, inputs[i].type.shape[0]));
    options.shapes.try_emplace(inputs[i].name, shape);
  }
  return options;
}

}  // namespace

QuantizeResult quantize(const QuantizeOptions& options) {
  const Stopwatch clock;
  const QuantizationOptions& quantization = options.quantization;
  check_calibration_source(quantization, Scheme::from(quantization));
  find_target(options.toolchain.target);
  check_output_path(options.output, {options.model, quantization.calib, quantization.calib_cache});
  if (!quantization.calib_cache.empty() && !fs::exists(quantization.calib_cache))
    check_output_path(quantization.calib_cache);
  std::optional<LibraryJob> library;
  if (!options.lib.empty())
    library.emplace(options.lib, options.name, options.toolchain,
                    std::vector{options.model, options.output, quantization.calib_cache});

  const auto [bytes, outcome, source_bytes] = quantize_file(options);

  // What follows reads the file's own bytes, so it reports and builds just what `compile` would.
  ImportedModel imported = import_onnx(bytes, options.output);
  const InputOptions input = with_sample_shapes(
      options.input, signature_of(imported.graph.inputs()), outcome.sample_shapes);
  Model model = Model::from(std::move(imported), options.output, input);
  model.run_passes();
  const RealizedGraph realized = realize_for(
      model, model.inputs.fixed_shapes(library ? std::nullopt : std::optional(kAssumedExtent)));

  QuantizeResult result{options.output,
                        source_bytes,
                        bytes.size(),
                        outcome.method,
                        outcome.samples,
                        outcome.from_cache,
                        outcome.preprocess,
                        realized.coverage,
                        {},
                        0};
  OutputFiles files;
  if (library) result.library = library->build(realized, outcome.preprocess, files);
  files.add(options.output, bytes);
  files.commit();
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
