#include "tasks/classify.h"

#include <cmath>

#include "execute/metrics.h"

namespace quantc::tasks {
namespace {

class ClassificationMeter final : public Meter {
 public:
  explicit ClassificationMeter(Task task) : task_(std::move(task)) {}

  void add(const data::Feed& feed, const Tensors& outputs, const Tensors& baseline) override {
    constexpr size_t kTop = 5;
    const Tensor scores = class_scores(task_, outputs[0]);
    const Tensor baseline_scores = baseline.empty() ? scores : class_scores(task_, baseline[0]);
    const size_t classes = scores.shape()[1];
    const size_t rows = feed.own_rows(scores.shape()[0]);
    by_class_.resize(std::max(classes, by_class_.size()));
    for (size_t row = 0; row < rows; ++row) {
      const auto best_of = [&](const Tensor& all) {
        return execute::top_classes(all.values<float>().subspan(row * classes, classes), kTop);
      };
      const std::vector<size_t> best = best_of(scores);
      const std::vector<size_t> baseline_best = best_of(baseline_scores);
      const data::Sample& sample = feed.samples[row * feed.samples.size() / rows];
      if (!baseline.empty()) {
        ++compared_rows_;
        agreeing_rows_ += best[0] == baseline_best[0] ? 1 : 0;
        if (best[0] != baseline_best[0] && changed_.size() < EvalResult::kMostChangedAnswers)
          changed_.push_back({sample.path, baseline_best[0], best[0], sample.label, sample.record});
      }
      if (sample.label) add_label(sample, classes, best, baseline_best);
    }
  }

  void write(EvalResult& result) const override {
    if (labelled_rows_ > 0) {
      result.top1 = percent(own_.top1, labelled_rows_);
      result.top5 = percent(own_.top5, labelled_rows_);
    }
    if (labelled_rows_ > 0 && compared_rows_ > 0) {
      result.baseline_top1 = percent(baseline_.top1, labelled_rows_);
      result.baseline_top5 = percent(baseline_.top5, labelled_rows_);
    }
    if (compared_rows_ > 0) result.agreement = percent(agreeing_rows_, compared_rows_);
    for (size_t c = 0; c < by_class_.size(); ++c) {
      const ClassCounts& counts = by_class_[c];
      if (counts.labels == 0) continue;
      result.classes.push_back({task_.shown_label(c), percent(counts.hits, counts.labels)});
      if (compared_rows_ > 0)
        result.classes.back().baseline = percent(counts.baseline_hits, counts.labels);
    }
    result.changed = changed_;
    constexpr size_t kLeastEvidence = 5;
    const size_t shifted = std::max(one_above_label_, one_below_label_);
    // A model that merely guesses also hits a neighbour now and then.
    if (shifted >= kLeastEvidence && shifted > 4 * own_.top1 && 3 * shifted > labelled_rows_)
      result.label_shift = shifted == one_above_label_ ? 1 : -1;
  }

  std::string lack_of_evidence(const EvalResult& result) const override {
    if (labelled_rows_ == 0) return "";
    double chance = 0;
    // Where most labels are alike, always giving that answer scores well too.
    for (size_t c = 0; c < by_class_.size() && by_class_[c].labels < labelled_rows_; ++c)
      chance += percent(by_class_[c].labels, labelled_rows_) *
                percent(by_class_[c].baseline_answers, labelled_rows_) / 1e4;
    if (execute::beats_chance(baseline_.top1, labelled_rows_,
                              std::max(chance, 1 / static_cast<double>(by_class_.size()))))
      return "";
    return fmt::format("the float model's top-1 of {:.1f}% is no better than guessing",
                       result.baseline_top1.value());
  }

  std::string running_text() const override {
    std::string text;
    if (labelled_rows_ > 0) {
      text += fmt::format(", top-1 {:.2f}%, top-5 {:.2f}%", percent(own_.top1, labelled_rows_),
                          percent(own_.top5, labelled_rows_));
    }
    if (compared_rows_ > 0)
      text += fmt::format(", agreement {:.2f}%", percent(agreeing_rows_, compared_rows_));
    return text;
  }

 private:
  struct Accuracy {
    size_t top1 = 0;
    size_t top5 = 0;

    void add(const std::vector<size_t>& best, size_t label) {
      top1 += best[0] == label ? 1 : 0;
      top5 += static_cast<size_t>(std::ranges::count(best, label));
    }
  };

  struct ClassCounts {
    size_t labels = 0;
    size_t hits = 0;
    size_t baseline_hits = 0;
    size_t baseline_answers = 0;
  };

  void add_label(const data::Sample& sample, size_t classes, const std::vector<size_t>& best,
                 const std::vector<size_t>& baseline_best) {
    const auto label = static_cast<size_t>(sample.label.value());
    if (label >= classes) {
      fail_input("{}: its label is {}, but the model's classes are 0 to {}{}", sample.name(), label,
                 classes - 1, label == classes ? "; if the labels count from 1, subtract 1" : "");
    }
    one_above_label_ += best[0] == label + 1 ? 1 : 0;
    one_below_label_ += best[0] + 1 == label ? 1 : 0;
    ++labelled_rows_;
    ++by_class_[label].labels;
    by_class_[label].hits += best[0] == label ? 1 : 0;
    by_class_[label].baseline_hits += baseline_best[0] == label ? 1 : 0;
    ++by_class_[baseline_best[0]].baseline_answers;
    own_.add(best, label);
    baseline_.add(baseline_best, label);
  }

  Task task_;
  size_t labelled_rows_ = 0;
  size_t compared_rows_ = 0;
  size_t agreeing_rows_ = 0;
  size_t one_above_label_ = 0;
  size_t one_below_label_ = 0;
  std::vector<ClassCounts> by_class_;
  Accuracy own_;
  Accuracy baseline_;
  std::vector<ChangedAnswer> changed_;
};

}  // namespace

size_t class_count(TensorType output, bool may_be_single) {
  if (output.rank() > 0) output.shape[0] = 1;
  return may_be_single && output.count() == 1 ? 2 : execute::class_count(output);
}

Tensor class_scores(const Task& task, const Tensor& output) {
  const int64_t rows = output.shape().empty() ? 1 : output.shape()[0];
  const std::vector<float> scores = output.as_vector<float>();
  if (std::ssize(scores) != rows) return Tensor::of({rows, std::ssize(scores) / rows}, scores);
  std::vector<float> pairs;
  for (const float score : scores) {
    const float share = task.is_logit ? 1 / (1 + std::exp(-score)) : score;
    pairs.insert(pairs.end(), {1 - share, share});
  }
  return Tensor::of({rows, 2}, pairs);
}

std::vector<Prediction> predictions(const Task& task, const Tensor& output, size_t count) {
  const Tensor all = class_scores(task, output);
  if (all.shape()[0] != 1) return {};
  const std::vector<float> scores = all.as_vector<float>();
  const std::vector<float> shares = execute::probabilities(scores);
  std::vector<Prediction> top;
  for (const size_t index : execute::top_classes(scores, count))
    top.push_back({index, task.label(index), scores[index], shares[index]});
  return top;
}

std::unique_ptr<Meter> classification_meter(Task task) {
  return std::make_unique<ClassificationMeter>(std::move(task));
}

}  // namespace quantc::tasks
