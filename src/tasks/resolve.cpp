// Which task a model has.

#include "data/class_names.h"
#include "support/log.h"
#include "support/text.h"
#include "tasks/classify.h"
#include "tasks/embed.h"
#include "tasks/heads.h"
#include "tasks/segment.h"

namespace quantc::tasks {
namespace {

std::string outputs_text(const Ports& ports) {
  std::vector<std::string> types;
  for (const NamedType& output : ports.outputs) types.push_back(to_string(output.type));
  return fmt::format("the model gives {}", join(types, ", "));
}

std::string stored(const Ports& ports, const std::string& key) {
  return ports.metadata.contains(key) ? ports.metadata.at(key) : "";
}

std::optional<Kind> kind_from_flags(const TaskOptions& options) {
  const bool is_for_boxes =
      !options.head.empty() || options.score || options.iou || options.max_boxes || options.boxes;
  std::optional<Kind> kind;
  if (!options.task.empty()) kind = kind_named(options.task);
  if (is_for_boxes && kind.value_or(Kind::kDetect) != Kind::kDetect)
    fail_usage("--head, --score, --iou, --max-boxes and --boxes go with --task detect");
  if (is_for_boxes) kind = Kind::kDetect;
  if (options.pool.empty()) return kind;
  if (kind.value_or(Kind::kEmbed) != Kind::kEmbed) fail_usage("--pool goes with --task embed");
  return Kind::kEmbed;
}

/// Leaves the head empty, and says why, unless exactly one fits.
void settle_head(const Ports& ports, Task& task) {
  std::vector<std::string> likely;
  std::vector<std::string> possible;
  // Ultralytics' poses and turned boxes have a detector's shape.
  const std::string own = stored(ports, "task");
  const bool is_other = ports.metadata.contains("stride") && !own.empty() && own != "detect";
  for (const Head& head : all_heads()) {
    const Fit fit = ports.image_size() ? head.fit(ports) : Fit::kNone;
    if (fit != Fit::kNone) possible.emplace_back(head.name);
    if (fit == Fit::kLikely && !is_other) likely.emplace_back(head.name);
  }
  if (likely.size() == 1) {
    task.head = likely[0];
  } else if (!possible.empty()) {
    task.may_detect = !likely.empty();
    task.doubt = fmt::format("{}, which may be a detector's; give --head with its own: {}",
                             outputs_text(ports), join(likely.empty() ? possible : likely, ", "));
  }
}

Task inferred_task(const Ports& ports) {
  if (is_surely_an_encoder(ports)) return {Kind::kEmbed};
  if (class_count(ports.outputs[0].type, ports.ends_in_sigmoid.value_or(false)) > 0) {
    Task list;
    settle_head(ports, list);  // a list of boxes has two axes too
    if (list.head.empty()) return {Kind::kClassify};
  }
  if (is_surely_a_segmenter(ports)) return {Kind::kSegment};
  Task task;
  settle_head(ports, task);
  if (!task.head.empty()) {
    task.kind = Kind::kDetect;
  } else if (task.doubt.empty()) {
    task.doubt =
        fmt::format("{}, not class scores; if it is a segmenter or an encoder, give --task",
                    outputs_text(ports));
  }
  return task;
}

/// Its own decoding can only be made stricter.
void apply_to_boxes(const TaskOptions& options, Task& task) {
  if (options.score.value_or(task.score) < task.score ||
      options.iou.value_or(task.iou) != task.iou ||
      options.max_boxes.value_or(task.max_boxes) > task.max_boxes)
    fail_usage(
        "the model was made with --boxes --score {} --iou {} --max-boxes {}; quantize it again for "
        "others",
        task.score, task.iou, task.max_boxes);
}

void settle_detector(const TaskOptions& options, const Ports& ports, Task& task) {
  if (task.boxes) apply_to_boxes(options, task);
  if (!task.boxes && !options.head.empty()) task.head = options.head;
  task.score = options.score.value_or(task.score);
  task.iou = options.iou.value_or(task.iou);
  task.max_boxes = options.max_boxes.value_or(task.max_boxes);
  task.check();
  if (task.head.empty()) settle_head(ports, task);
  if (!task.doubt.empty()) fail_usage("{}", task.doubt);
  if (task.head.empty() || !ports.image_size() || head_of(task).fit(ports) == Fit::kNone) {
    fail_usage("{}, but {}; if its head is part of a longer tail, end it there with --outputs",
               outputs_text(ports),
               !ports.image_size() ? "it takes no image"
               : task.head.empty()
                   ? "no head that quantc knows does"
                   : fmt::format("--head {} reads {}", task.head, head_of(task).form));
  }
  if (const size_t classes = head_of(task).classes(ports)) task.classes = classes;
}

void take_ultralytics_names(const Ports& ports, Task& task) {
  const std::string text = stored(ports, "names");
  if (!task.labels.empty() || !text.starts_with('{')) return;
  try {
    const std::vector<std::string> names = data::ClassNames::in_literal(text);
    if (task.classes != 0 && task.classes != names.size()) return;
    task.classes = names.size();
    // A model that was given none has its classes' numbers for names.
    const auto is_filler = [](const std::string& name) {
      return parse_number<size_t>(name.substr(name.starts_with("class") ? 5 : 0)).has_value();
    };
    if (!std::ranges::all_of(names, is_filler)) task.labels = names;
  } catch (const Error& error) {
    log_warning("the model's metadata `names` is passed over: {}", error.what());
  }
}

}  // namespace

Task resolve_task(const TaskOptions& options, const Ports& ports) {
  const std::optional<Kind> wanted = kind_from_flags(options);
  Task task;
  if (const std::string json = stored(ports, kTaskKey); json.empty()) {
    task = wanted ? Task{*wanted} : inferred_task(ports);
  } else {
    try {
      task = Task::from_json(json);
    } catch (const Error&) {
      if (options.task.empty()) throw;
    }
    if (wanted && wanted != task.kind) task = {*wanted};
  }
  const TensorType& first = ports.outputs[0].type;
  const auto refuse = [&](const char* form) {
    fail_usage("{}, but --task {} reads {}", outputs_text(ports), task.name(), form);
  };
  if (task.kind == Kind::kDetect) {
    settle_detector(options, ports, task);
  } else if (task.kind == Kind::kClassify) {
    task.classes = class_count(first, true);
    if (task.classes == 0) refuse("[batch, classes], or one score for each sample");
    if (class_count(first, false) == 0 && ports.ends_in_sigmoid)
      task.is_logit = !*ports.ends_in_sigmoid;
  } else if (task.kind == Kind::kSegment) {
    if (first.rank() < 3 || first.rank() > 5)
      refuse("[batch, classes, height, width], or a map of classes");
    task.classes = segmented_classes(ports);
  } else if (task.kind == Kind::kEmbed) {
    if (first.rank() < 2) refuse("[batch, features] or [batch, tokens, features]");
    if (!options.pool.empty()) task.pool = options.pool;
    task.check();
  }
  if (task.kind != Kind::kNone && task.kind != Kind::kEmbed) take_ultralytics_names(ports, task);
  return task;
}

}  // namespace quantc::tasks
