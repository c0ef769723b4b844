#include "quantc/quantize.h"

#include "data/class_names.h"
#include "driver/library_job.h"
#include "driver/report_data.h"
#include "onnx/export.h"
#include "report/record.h"
#include "support/stopwatch.h"

namespace quantc {
namespace {

void check_gates(const QuantizeOptions& options) {
  const Gates gates{options.max_drop, options.min_sqnr};
  gates.check_numbers();
  if (gates.any() && options.data.empty())
    fail_usage("--max-drop and --min-sqnr need --data to measure on");
  if (!options.record.empty() && options.data.empty())
    fail_usage("--record needs --data to measure on");
  if (options.labels.empty()) return;
  if (options.report.empty()) fail_usage("--labels names the classes in a --report; give one");
  const ClassNames readable(options.labels);
}

/// Returns all that a library must not overwrite.
std::vector<fs::path> check_paths(const QuantizeOptions& options) {
  const fs::path& cache = options.quantization.calib_cache;
  std::vector<fs::path> taken{options.model, options.quantization.calib, options.data,
                              options.labels};
  if (!cache.empty() && !fs::exists(cache)) check_output_path(cache);
  taken.push_back(cache);
  check_output_path(options.output, taken);
  taken.push_back(options.output);
  if (!options.report.empty()) check_output_path(options.report, taken);
  taken.push_back(options.report);
  return taken;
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

/// Reads the file's own bytes, so that `quantize` reports and builds just what `compile` would.
RealizedGraph realize_file(const std::string& bytes, const QuantizeOptions& options,
                           const std::vector<Shape>& sample_shapes) {
  ImportedModel imported = import_onnx(bytes, options.output);
  const InputOptions input =
      with_sample_shapes(options.input, signature_of(imported.graph.inputs()), sample_shapes);
  Model model = Model::from(std::move(imported), options.output, input);
  model.run_passes();
  return realize_for(model,
                     model.inputs.fixed_shapes(options.lib.empty() ? std::optional(kAssumedExtent)
                                                                   : std::nullopt));
}

}  // namespace

QuantizeResult quantize(const QuantizeOptions& options) {
  const Stopwatch clock;
  const QuantizationOptions& quantization = options.quantization;
  check_calibration_source(quantization, Scheme::from(quantization));
  check_gates(options);
  target_for(options.toolchain);
  const std::vector<fs::path> taken = check_paths(options);
  const Record record(options.record, taken);
  std::optional<LibraryJob> library;
  if (!options.lib.empty()) {
    library.emplace(
        CompileOptions{
            {}, options.lib, options.name, {}, options.toolchain, {}, {}, options.image_input},
        taken);
  } else if (!options.image_input.empty()) {
    fail_usage("--image-input changes only a library; add --lib");
  } else if (options.toolchain.tune && options.data.empty()) {
    fail_usage("--tune has nothing to time; add --lib");
  }

  Model model = Model::load(options.model, options.input);
  std::optional<AccuracyCheck> check;
  if (!options.data.empty() || (!options.report.empty() && !quantization.calib.empty()))
    check.emplace(options, model);
  QuantizationPlan plan = plan_quantization(model, quantization);
  const CheckedFile file =
      check ? check->enforce(plan) : CheckedFile{export_onnx(quantized_graph(model, plan)), {}};
  RealizedGraph realized = realize_file(file.bytes, options, plan.calibration.input_shapes);

  QuantizeResult result{.output = options.output,
                        .model_bytes = model.fingerprint.bytes_added(),
                        .output_bytes = file.bytes.size(),
                        .calib_method = plan.scheme.method,
                        .calib_samples = plan.calibration.samples,
                        .from_cache = plan.from_cache,
                        .preprocess = plan.preprocess,
                        .coverage = realized.coverage,
                        .library = {},
                        .recovery = plan.calibration.steps,
                        .evaluation = file.evaluation,
                        .report = options.report};
  OutputFiles files;
  if (result.passed()) {
    if (library)
      result.library = library->build(std::move(realized), plan.preprocess, model.inputs, files);
    files.add(options.output, file.bytes);
  }
  if (!options.report.empty())
    files.add(options.report,
              to_html(gather_report(options, result, model, plan, check ? &*check : nullptr)));
  files.commit();
  if (result.evaluation)
    record.add(options.output, plan.scheme.to_json(), *result.evaluation,
               options.max_drop || options.min_sqnr);
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
