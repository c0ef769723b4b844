#include "quantc/quantize.h"

#include "data/class_names.h"
#include "driver/library_job.h"
#include "driver/report_data.h"
#include "driver/subject.h"
#include "report/record.h"
#include "support/log.h"
#include "support/stopwatch.h"
#include "support/text.h"
#include "tasks/class_match.h"

namespace quantc {
namespace {

void check_gates(const QuantizeOptions& options) {
  const driver::Gates gates{options.max_drop, options.min_sqnr};
  gates.check_numbers();
  if (options.max_drop && options.data.empty()) fail_usage("--max-drop needs --data to measure on");
  if (options.min_sqnr && options.data.empty() &&
      (options.quantization.calib.empty() ||
       !driver::scheme_from(options.quantization).needs_data()))
    fail_usage("--min-sqnr needs --data, or calibration samples, to measure on");
  if (options.report_images && options.report.empty())
    fail_usage("--report-images needs a --report");
  if (!options.record.empty() && options.data.empty())
    fail_usage("--record needs --data to measure on");
  if (!options.input.data.masks.empty() && options.data.empty())
    fail_usage("--masks go with the images of --data; give it");
  const data::ClassNames readable(options.labels);
}

struct Datasets {
  std::optional<data::Dataset> calib;  ///< If it is read.
  std::optional<data::Dataset> data;

  explicit Datasets(const QuantizeOptions& options) {
    const QuantizationOptions& quantization = options.quantization;
    if (!quantization.calib.empty() &&
        (driver::scheme_from(quantization).needs_data() || !options.report.empty()))
      calib = data::Dataset::open(quantization.calib, data::Use::kCalibration, options.input.data);
    if (!options.data.empty())
      data = data::Dataset::open(options.data, data::Use::kMeasuring, options.input.data);
  }
};

/// All that is read, bar the model's external data.
TakenFiles inputs_of(const QuantizeOptions& options, const Datasets& sets) {
  TakenFiles inputs{options.model, options.labels, options.input.config,
                    options.quantization.calib};
  for (const auto* set : {&sets.calib, &sets.data}) {
    if (*set) inputs.add_all((*set)->files());
  }
  return inputs;
}

/// In the float graph, where `auto` reads it, and from which the file gets it.
void store_task(const QuantizeOptions& options, const Datasets& sets, driver::Model& model) {
  tasks::Task task =
      driver::subject_of(tasks::Ports::of(model.graph), model.path, options.input, options.labels)
          .task;
  for (const auto* set : {&sets.data, &sets.calib}) {
    if (*set) tasks::take_names(**set, task);
  }
  if (task.may_detect) log_info("{}", task.doubt);
  if (task.doubt.empty()) model.graph.metadata[tasks::kTaskKey] = task.to_json();
}

/// Returns all that a library or a record must not overwrite.
TakenFiles check_paths(const QuantizeOptions& options, TakenFiles taken) {
  const fs::path& cache = options.quantization.calib_cache;
  if (!cache.empty() && !fs::exists(cache)) check_output_path(cache, taken);
  taken.add(cache);
  TakenFiles with_log = taken;
  with_log.add(options.toolchain.tuning_log);
  for (const fs::path& output : {options.output, options.report}) {
    if (!output.empty()) check_output_path(output, with_log);
    with_log.add(output);
    taken.add(output);
  }
  return taken;
}

/// Reads the file's own bytes, so that `quantize` reports and builds just what `compile` would.
driver::RealizedGraph realize_file(const std::string& bytes, const QuantizeOptions& options) {
  driver::Model model =
      driver::Model::from(onnx_io::import_onnx(bytes, options.output), options.output,
                          {options.input.batch, options.input.shapes, {}});
  model.run_passes();
  return (options.lib.empty() ? driver::realize_fixed : driver::realize_open)(model,
                                                                              model.usual_shapes());
}

/// --min-sqnr moves it; with --data, only down.
std::optional<double> floor_of(const QuantizeOptions& options) {
  if (options.data.empty() || !options.min_sqnr) return options.min_sqnr;
  return std::min(*options.min_sqnr, quantization::Scheme().least_sqnr_db);
}

/// On calibration's samples or, if it read none, on those of `check`.
void add_score(const QuantizeOptions& options, const driver::Model& model,
               driver::QuantizationPlan& plan, const std::optional<driver::AccuracyCheck>& check,
               QuantizeResult& result) {
  quantization::JudgedFeeds& judged = plan.calibration.judged;
  result.is_scored_on_fitted_samples = !judged.feeds.empty() && !judged.are_held_back;
  if (judged.feeds.empty() && check)
    judged.feeds = check->some_feeds(quantization::JudgedFeeds::kMost);
  if (judged.feeds.empty()) return;
  if (!plan.score)
    plan.score = quantization::score_of(driver::quantized_graph(model, plan),
                                        quantization::judge_for(model.graph, judged), judged);
  const quantization::Score& score = *plan.score;
  result.sample_sqnr_db = score.overall;
  const bool has_floor =
      plan.scheme.method == quantization::kAutoMethod || (options.min_sqnr && options.data.empty());
  if (!has_floor || score.worst >= plan.scheme.least_sqnr_db) return;
  Graph scores = model.graph.clone();
  quantization::end_at_scores(scores);
  result.failed_floor = fmt::format(
      "{} has {:.1f} dB on the samples, less than {} dB; check the data and its preprocessing, try "
      "--keep-float or --dynamic, or lower --min-sqnr",
      quote(scores.outputs().at(score.worst_output).name), score.worst, plan.scheme.least_sqnr_db);
  if (result.evaluation) result.evaluation->failed_gates.push_back(result.failed_floor);
}

}  // namespace

QuantizeResult quantize(const QuantizeOptions& options) {
  const Stopwatch clock;
  const QuantizationOptions& quantization = options.quantization;
  driver::check_calibration_source(quantization, driver::scheme_from(quantization));
  check_gates(options);
  driver::target_of(options.toolchain);
  onnx_io::ImportedModel imported = onnx_io::import_onnx(options.model, options.input.outputs);
  const Datasets sets(options);
  TakenFiles inputs = inputs_of(options, sets);
  inputs.add_all(imported.external_files);
  const TakenFiles taken = check_paths(options, inputs);
  const report::Record record(options.record, taken);
  std::optional<driver::LibraryJob> library;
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

  driver::Model model =
      driver::Model::from(std::move(imported), options.model,
                          driver::as_the_cache_was_made(options.input, quantization));
  model.inputs.check_dims();
  model.run_passes();
  store_task(options, sets, model);
  std::optional<driver::AccuracyCheck> check;
  if (sets.data || (!options.report.empty() && sets.calib))
    check.emplace(options, model, sets.data ? *sets.data : *sets.calib);
  driver::QuantizationPlan plan =
      driver::plan_quantization(model, quantization, floor_of(options), options.toolchain.target);
  plan.appends_boxes = options.input.task.boxes;
  const driver::CheckedFile file =
      check ? check->enforce(plan) : driver::CheckedFile{driver::quantized_file(model, plan), {}};
  driver::RealizedGraph realized = realize_file(file.bytes, options);
  const std::string settings = driver::stored_settings(realized.graph);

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
                        .report = options.report,
                        .task = driver::metadata_of(realized.graph, tasks::kTaskKey)};
  add_score(options, model, plan, check, result);
  inputs.add(quantization.calib_cache);
  OutputFiles files(inputs);
  if (result.passed()) {
    if (library)
      result.library = library->build(std::move(realized), plan.preprocess, model.inputs,
                                      sha256_of(file.bytes), files);
    files.add(options.output, file.bytes);
  }
  if (!options.report.empty())
    files.add(options.report,
              report::to_html(driver::gather_report(options, result, model, plan,
                                                    check ? &*check : nullptr, file.contrasts)));
  files.commit();
  if (result.evaluation)
    record.add(options.output, settings, *result.evaluation, options.max_drop || options.min_sqnr);
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
