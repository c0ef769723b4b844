#pragma once

#include <map>

#include "data/preprocess/preprocess.h"
#include "execute/sliced_noise.h"
#include "ir/signature.h"

namespace quantc::tasks {

inline constexpr const char* kTaskKey = "quantc.task";

enum class Kind { kNone, kClassify, kDetect, kSegment, kEmbed };

/// Any other word is wrong usage of --task.
Kind kind_named(const std::string& name);

/// What a model's outputs mean: the `quantc.task` object of docs/tasks.md.
struct Task {
  Kind kind = Kind::kNone;
  std::string head = {};
  double score = 0.25;
  double iou = 0.65;
  int max_boxes = 300;
  bool boxes = false;     ///< The model itself ends in the head's decoding and suppression.
  std::string pool = {};  ///< Empty takes a pooled output if there is one, and else the mean.
  bool is_logit = false;  ///< Of a classifier's single score: no sigmoid has made it a probability.
  size_t classes = 0;     ///< 0 if the outputs do not show it.
  std::vector<std::string> labels = {};
  /// If the kind is none only for want of evidence: why, and what to give.
  std::string doubt = {};
  bool may_detect = false;  ///< The doubt is which head it has.

  std::string_view name() const;
  /// Empty if it has none.
  std::string label(size_t index) const { return index < labels.size() ? labels[index] : ""; }
  /// With "class 3" for one that has none.
  std::string shown_label(size_t index) const;
  /// Takes the names in that file, unless the path is empty.
  void read_labels(const std::filesystem::path& path);

  /// Empty if it is in doubt.
  std::string to_json() const;
  /// Complaints are input errors.
  static Task from_json(const std::string& text);
  /// Complaints are usage errors that name the flag of the faulty key.
  void check() const;
};

/// What a model shows of its task.
struct Ports {
  Signature inputs;   ///< At some size that has no open axis,
  Signature outputs;  ///< and these at the same.
  std::map<std::string, std::string> metadata = {};
  std::optional<bool> ends_in_sigmoid = {};             ///< Not known of a library.
  std::vector<std::vector<execute::Slice>> parts = {};  ///< Of each output; nor are these.

  static Ports of(const Graph& graph);
  static Ports of(const Tensors& inputs, const Tensors& outputs);
  /// The height and width axes of the first input, if that may be an image.
  std::optional<std::array<size_t, 2>> image_axes() const;
  std::optional<data::ImageSize> image_size() const;
};

/// The flags, else the model's metadata, else what its outputs leave no doubt about.
Task resolve_task(const TaskOptions& options, const Ports& ports);

}  // namespace quantc::tasks
