#include "quantc/run.h"

#include "data/tensors/npy.h"
#include "driver/findings.h"
#include "driver/runner.h"
#include "driver/subject.h"
#include "driver/tensor_arguments.h"
#include "execute/metrics.h"
#include "support/files.h"
#include "support/text.h"
#include "support/threads.h"
#include "tasks/unordered.h"

namespace quantc {
namespace {

/// The part of a batch's output that belongs to one of its images.
Tensor row_of(const Tensor& output, size_t row, int64_t batch) {
  if (output.shape().empty() || output.shape()[0] != batch) return output;
  TensorType type = output.type();
  type.shape[0] = 1;
  return {type, output.bytes().substr(row * type.bytes(), type.bytes())};
}

bool is_numbered(const fs::path& path, std::string_view prefix, std::string_view suffix) {
  const std::string name = path.filename().string();
  return name.starts_with(prefix) && name.ends_with(suffix) &&
         parse_number<size_t>(
             name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()));
}

/// Those of a run with more images or outputs would pass for this run's.
void remove_earlier_outputs(const fs::path& folder, OutputFiles& files) {
  std::vector<fs::path> folders{folder};
  for (size_t i = 0; i < folders.size() && fs::is_directory(folder); ++i) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folders[i])) {
      if (i == 0 && entry.is_directory() && !entry.is_symlink() && is_numbered(entry, "image_", ""))
        folders.push_back(entry);
      if (entry.is_regular_file() && is_numbered(entry, "output_", ".npy") &&
          data::is_own_npy(entry))
        files.remove_stale(entry);
    }
  }
}

class Answers {
 public:
  Answers(const RunOptions& options, const driver::Runner& model, TakenFiles inputs)
      : options_(options),
        ports_(model.ports().outputs),
        output_names_(names_of(ports_)),
        findings_(driver::subject_of(model.ports(), options.model, options.input, options.labels),
                  options),
        expected_(driver::read_expected_outputs(options.expect, output_names_)),
        files_(with_expected(std::move(inputs))) {}

  /// `outputs` are those of one `row` of the feed. Writes into `folder`, unless that is empty.
  void add(const data::Feed& feed, size_t row, const Tensors& outputs, const fs::path& folder) {
    RunAnswer& answer = answers_.emplace_back(RunAnswer{feed.samples[row].path, {}, {}});
    findings_.add(feed, row, outputs, answer, files_);
    Tensors got = outputs;
    Tensors wanted = outputs;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (expected_[i]) wanted[i] = expected_[i]->tensor;
    }
    if (!options_.expect.empty()) tasks::pair_rows(ports_, wanted, got);
    for (size_t i = 0; i < outputs.size(); ++i) {
      RunOutput& output = answer.outputs.emplace_back();
      output.tensor = driver::tensor_infos({{output_names_[i], outputs[i].type()}})[0];
      if (outputs[i].count() > 0) {
        const auto extremes = std::ranges::minmax(outputs[i].as_vector<double>());
        output.min = extremes.min;
        output.max = extremes.max;
      }
      if (expected_[i]) output.comparison = against(wanted[i], got[i], i);
      if (folder.empty()) continue;
      output.file = folder / fmt::format("output_{}.npy", i);
      files_.add(output.file, data::to_npy(outputs[i]));
    }
  }

  RunResult commit(const EngineInfo& engine) {
    if (!options_.output_folder.empty()) remove_earlier_outputs(options_.output_folder, files_);
    files_.commit();
    return {engine, std::move(answers_), passed_};
  }

 private:
  TakenFiles with_expected(TakenFiles inputs) const {
    for (const auto& expected : expected_) inputs.add(expected ? expected->file : "");
    return inputs;
  }

  Comparison against(const Tensor& expected, const Tensor& output, size_t position) {
    constexpr double kDefaultRtol = 1e-3;
    constexpr double kDefaultAtol = 1e-5;
    if (expected.shape() != output.shape()) {
      fail_input("{}: it is {}, but the output {} is {}; give the file that belongs to that output",
                 expected_[position].value().file, to_string(expected.type()),
                 quote(output_names_[position]), to_string(output.type()));
    }
    const Comparison result =
        execute::compare(output, expected, options_.rtol.value_or(kDefaultRtol),
                         options_.atol.value_or(kDefaultAtol));
    passed_ = passed_ && result.outside_tolerance == 0;
    return result;
  }

  const RunOptions& options_;
  Signature ports_;
  std::vector<std::string> output_names_;
  driver::Findings findings_;
  std::vector<std::optional<driver::ExpectedOutput>> expected_;
  bool passed_ = true;
  std::vector<RunAnswer> answers_;
  OutputFiles files_;
};

data::Dataset gather_images(const std::vector<fs::path>& arguments) {
  data::Dataset data{"the command line", {}};
  for (const fs::path& path : arguments) {
    const std::vector<data::Sample> found = fs::is_directory(path)
                                                ? data::Dataset::open(path).samples
                                                : std::vector<data::Sample>{{path, {}}};
    if (data::is_tensor_file(found[0].path))
      fail_usage("{} is a tensor, not an image; give it after --input", found[0].path.string());
    data.samples.insert(data.samples.end(), found.begin(), found.end());
  }
  // Each label numbers its image, so that an unreadable one leaves a gap in the output folders.
  for (size_t i = 0; i < data.samples.size(); ++i) data.samples[i].label = i;
  return data;
}

void run_images(const RunOptions& options, const data::Dataset& data, driver::Runner& runner,
                Answers& answers) {
  if (!options.expect.empty() && data.samples.size() > 1)
    fail_usage("--expect checks one run; give one image");
  data::Feeder feeder(data, runner.inputs().format_for(data), thread_count());
  while (const auto feed = feeder.next()) {
    const Tensors outputs = runner.run(feed->inputs);
    for (size_t row = 0; row < feed->samples.size(); ++row) {
      const data::Sample& sample = feed->samples[row];
      Tensors own;
      for (const Tensor& output : outputs) {
        const bool has_rows =
            feed->has_rows &&
            std::ranges::count(runner.ports().outputs[own.size()].bounded, 0) == 0;
        own.push_back(has_rows ? row_of(output, row, feed->inputs[0].shape()[0]) : output);
      }
      const bool numbered = data.samples.size() > 1 && !options.output_folder.empty();
      answers.add(*feed, row, own,
                  numbered ? options.output_folder / fmt::format("image_{}", sample.label.value())
                           : options.output_folder);
    }
  }
}

}  // namespace

RunResult run(const RunOptions& options) {
  if (options.images.empty() == options.tensors.empty())
    fail_usage("give either images, or tensors with --input");
  for (const std::optional<double>& tolerance : {options.rtol, options.atol}) {
    if (tolerance && options.expect.empty()) fail_usage("--rtol and --atol go with --expect");
    if (tolerance && !(*tolerance >= 0)) fail_usage("--rtol and --atol cannot be negative");
  }
  if (options.top < 1) fail_usage("--top must be at least 1");
  if (!options.output_folder.empty()) check_output_path(options.output_folder / "output_0.npy");
  driver::Runner runner(options.model, options.input, options.engine);
  runner.inputs().check_dims();
  const data::Dataset images = gather_images(options.images);
  TakenFiles inputs{options.labels, options.input.config, options.engine.toolchain.tuning_log};
  inputs.add_all(runner.files());
  inputs.add_all(images.files());
  inputs.add_all(driver::input_files(options.tensors, runner.inputs()));
  Answers answers(options, runner, std::move(inputs));
  if (options.images.empty()) {
    const data::Feed feed{
        driver::read_tensor_arguments(options.tensors, runner.inputs(), options.seed),
        {data::Sample()}};
    answers.add(feed, 0, runner.run(feed.inputs), options.output_folder);
  } else {
    run_images(options, images, runner, answers);
  }
  return answers.commit(runner.engine());
}

}  // namespace quantc
