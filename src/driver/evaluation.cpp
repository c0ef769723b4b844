#include "driver/evaluation.h"

#include <cmath>

#include "driver/output_slices.h"
#include "driver/subject.h"
#include "support/log.h"
#include "support/progress.h"
#include "support/terminal.h"
#include "support/text.h"
#include "support/threads.h"
#include "tasks/classify.h"
#include "tasks/detect.h"
#include "tasks/embed.h"
#include "tasks/segment.h"

namespace quantc::driver {
namespace {

constexpr size_t kMostHeldBytes = size_t{128} << 20;

void apply_gates(const Gates& gates, EvalResult& result) {
  constexpr double kRounding = 1e-9;
  if (gates.max_drop && result.drop()) {
    const auto metric = result.metric();
    const double drop = result.drop().value();
    if (drop > *gates.max_drop + kRounding) {
      result.failed_gates.push_back(fmt::format("{} fell by {:.2f} points, more than --max-drop {}",
                                                metric          ? metric->name
                                                : result.cosine ? "the cosine"
                                                                : "agreement",
                                                drop, *gates.max_drop));
    }
  }
  if (!gates.min_sqnr) return;
  const OutputError& worst = *std::ranges::min_element(result.outputs, {}, &OutputError::sqnr_db);
  if (worst.sqnr_db < *gates.min_sqnr)
    result.failed_gates.push_back(
        fmt::format("the SQNR is {:.1f} dB in {}, less than --min-sqnr {}", worst.sqnr_db,
                    printable(worst.name + worst.slice), *gates.min_sqnr));
}

/// Two models that both seem always wrong would pass any gate.
void report_shifted_labels(const data::Dataset& data, const Gates& gates, int shift) {
  const std::string problem = fmt::format(
      "{}: the labels seem off by one, as the model's answers fit them far better with 1 {}; {}",
      data.source.string(), shift > 0 ? "added" : "subtracted",
      shift > 0 ? "it may have a background class 0" : "count the classes from 0");
  if (gates.max_drop) fail_input("{}", problem);
  log_warning("{}", problem);
}

/// Where there is no progress bar: a line for each tenth of the data, and at least two a minute.
class RunningLog {
 public:
  explicit RunningLog(size_t total) : total_(total), step_(std::max<size_t>(total / 10, 10)) {}

  void update(size_t done, const tasks::Meter* meter) {
    constexpr double kLongestSilence = 30;
    if (is_terminal() ||
        (done < std::min(logged_ + step_, total_) && clock_.seconds() < kLongestSilence))
      return;
    log_info("{} of {} samples{}", done, total_, meter != nullptr ? meter->running_text() : "");
    logged_ = done;
    clock_ = {};
  }

 private:
  size_t total_;
  size_t step_;
  size_t logged_ = 0;
  Stopwatch clock_;
};

}  // namespace

void Gates::check_numbers() const {
  if (!std::isfinite(max_drop.value_or(0)) || !std::isfinite(min_sqnr.value_or(0)))
    fail_usage("--max-drop and --min-sqnr take finite numbers");
}

EvalResult Evaluation::of(Runner& model) {
  data::Feeder feeder(data_, format_, thread_count(), settings_.limit);
  ProgressBar progress("evaluating", feeder.expected_samples());
  RunningLog running(feeder.expected_samples());
  Scoreboard scores(model.ports().outputs);
  EvalResult result;
  const auto require_readable = [&] {
    if (settings_.gates.any())
      feeder.limit_skipped(1, feeder.expected_samples(), "so a gate has too little to judge by");
  };
  for (size_t position = 0; const auto feed = feeder.next(); ++position) {
    require_readable();
    const Tensors outputs =
        concerning(feed->samples[0].name(), [&] { return model.run(feed->inputs); });
    if (position == 0) start(model, outputs[0]);
    if (baseline_ != nullptr && slices_.empty())
      slices_ = output_slices(baseline_boxes_ ? model : *baseline_, feed->inputs);
    const Tensors baseline = baseline_outputs(position, feed->inputs);
    if (baseline_ != nullptr)
      scores.add(
          *feed, outputs,
          baseline_boxes_ ? Tensors{baseline_boxes_->table(feed->inputs, baseline)} : baseline);
    if (meter_) meter_->add(*feed, outputs, baseline);
    progress.advance(feed->samples.size());
    running.update(result.samples += feed->samples.size(), meter_.get());
  }
  require_readable();
  result.task = task_.name();
  result.engine = model.engine();
  result.skipped = feeder.skipped();
  if (baseline_ != nullptr) scores.write(slices_, result);
  if (meter_) meter_->write(result);
  judge(scores, model.ports().outputs, result);
  return result;
}

void Evaluation::judge(const Scoreboard& scores, const Signature& outputs,
                       EvalResult& result) const {
  const Gates& gates = settings_.gates;
  if (result.label_shift != 0) report_shifted_labels(data_, gates, result.label_shift);
  if (gates.max_drop && scores.unsound_outputs().empty()) {
    if (const std::string lack = meter_->lack_of_evidence(result); !lack.empty())
      fail_input(
          "{}: {}, so --max-drop has nothing to judge by; check the labels and the preprocessing",
          data_.source.string(), lack);
  }
  if (gates.min_sqnr && !scores.has_values())
    fail_input(
        "{}: the outputs are empty for all of it, so --min-sqnr has nothing to judge by; give "
        "other data",
        data_.source.string());
  for (const auto& [output, fault] : scores.unsound_outputs()) {
    const std::string problem =
        printable(fmt::format("the output {} {}", quote(outputs[output].name), fault));
    gates.any() ? result.failed_gates.push_back(problem) : log_warning("{}", problem);
  }
  apply_gates(gates, result);
}

void Evaluation::start(const Runner& model, const Tensor& first_output) {
  using enum tasks::Kind;
  tasks::Subject subject =
      subject_of(model.ports(), model.path(), settings_.input, settings_.labels);
  settle_by_output(subject.task, first_output, settings_.labels);
  task_ = subject.task;
  if (task_.may_detect && data_.has_boxes()) fail_usage("{}", task_.doubt);
  const bool has_truth = task_.kind == kClassify ? data_.is_labelled()
                         : task_.kind == kDetect ? data_.has_boxes()
                                                 : task_.kind == kSegment && data_.has_masks();
  const std::string problem =
      task_.doubt.empty()
          ? fmt::format("{} has no labels for the task '{}'", data_.source.string(), task_.name())
          : task_.doubt;
  if (!has_truth && baseline_ == nullptr)
    fail_usage("{}; give --baseline to compare it with the float model", problem);
  if (task_.kind == kNone && settings_.gates.max_drop)
    fail_usage("{}; otherwise --max-drop has nothing to judge by, so use --min-sqnr", problem);
  baseline_boxes_.reset();
  meter_ = task_.kind == kClassify ? tasks::classification_meter(task_)
           : task_.kind == kDetect ? detection_meter(std::move(subject))
           : task_.kind == kSegment
               ? tasks::segmentation_meter(task_, data_, settings_.input.data.ignore_class)
           : task_.kind == kEmbed ? tasks::embedding_meter(std::move(subject))
                                  : nullptr;
}

std::unique_ptr<tasks::Meter> Evaluation::detection_meter(tasks::Subject model) {
  constexpr double kMeasuredScore = 0.001;
  if (!model.task.boxes) model.task.score = settings_.input.task.score.value_or(kMeasuredScore);
  tasks::Subject baseline = model;
  if (baseline_ != nullptr) {
    baseline.ports = baseline_->ports();
    const std::string stored = baseline.ports.metadata[tasks::kTaskKey];
    baseline.task.boxes =
        model.task.boxes && !stored.empty() && tasks::Task::from_json(stored).boxes;
    if (model.task.boxes) baseline_boxes_.emplace(baseline.task, names_of(baseline.ports.outputs));
  }
  const tasks::ClassMatch match =
      data_.has_boxes() ? tasks::ClassMatch::of(model.task, data_) : tasks::ClassMatch();
  if (data_.has_boxes() && !std::exchange(has_matched_classes_, true)) {
    log_info("{}: its classes are matched with the model's {}", data_.source.string(), match.how);
    if (!match.unknown.empty())
      log_warning("the model has no class for {}, which therefore score 0",
                  quote_all(match.unknown));
  }
  tasks::take_names(data_, task_);
  return tasks::detection_meter(model, baseline, data_, match);
}

std::vector<Tensors> Evaluation::some_feeds(size_t most) const {
  data::Dataset drawn = data_;
  drawn.shuffle(0);  // a folder's first samples may all be of one class
  data::Feeder feeder(std::move(drawn), format_, thread_count());
  std::vector<Tensors> feeds;
  for (size_t bytes = 0; feeds.size() < most && bytes < kMostHeldBytes;) {
    auto feed = feeder.next();
    if (!feed) break;
    bytes += bytes_of(feeds.emplace_back(std::move(feed->inputs)));
  }
  return feeds;
}

Tensors Evaluation::baseline_outputs(size_t position, const Tensors& inputs) {
  if (baseline_ == nullptr) return {};
  if (position < remembered_.size()) return remembered_[position];
  Tensors outputs = baseline_->run(inputs);
  if (settings_.gates.any() && position == remembered_.size() && remembered_bytes_ < kMostHeldBytes)
    remembered_bytes_ += bytes_of(remembered_.emplace_back(outputs));
  return outputs;
}

}  // namespace quantc::driver
