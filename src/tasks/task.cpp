#include "tasks/task.h"

#include "data/class_names.h"
#include "execute/joined_parts.h"
#include "ops/operator.h"
#include "ops/trace.h"
#include "support/choice.h"
#include "support/json.h"
#include "tasks/heads.h"

namespace quantc::tasks {
namespace {

constexpr int kVersion = 1;
constexpr int kMostBoxes = 100'000;

struct KindName {
  std::string_view name;
  Kind kind;
};

constexpr std::array<KindName, 5> kKinds{{{"classify", Kind::kClassify},
                                          {"detect", Kind::kDetect},
                                          {"segment", Kind::kSegment},
                                          {"embed", Kind::kEmbed},
                                          {"none", Kind::kNone}}};

void read_key(Task& task, const std::string& key, const Json& value) {
  if (key == "version") {
    if (value != kVersion)
      fail_input("version {} is not known to this quantc; upgrade it", to_text(value));
  } else if (key == "task") {
    task.kind = choose(kKinds, "--task", value.get<std::string>()).kind;
  } else if (key == "head") {
    value.get_to(task.head);
  } else if (key == "score") {
    value.get_to(task.score);
  } else if (key == "iou") {
    value.get_to(task.iou);
  } else if (key == "max_boxes" || key == "max-boxes") {
    task.max_boxes = static_cast<int>(std::clamp(value.get<double>(), 0.0, kMostBoxes + 1.0));
  } else if (key == "boxes") {
    value.get_to(task.boxes);
  } else if (key == "pool") {
    value.get_to(task.pool);
  } else if (key == "logit") {
    value.get_to(task.is_logit);
  } else if (key == "classes") {
    task.classes = static_cast<size_t>(std::clamp(value.get<double>(), 0.0, 1e7));
  } else if (key == "labels") {
    value.get_to(task.labels);
  } else {
    fail_input("there is no key {}; check its spelling", quote(key));
  }
}

}  // namespace

std::string_view Task::name() const {
  return std::ranges::find(kKinds, kind, &KindName::kind)->name;
}

Kind kind_named(const std::string& name) { return choose(kKinds, "--task", name).kind; }

std::string Task::shown_label(size_t index) const {
  return label(index).empty() ? fmt::format("class {}", index) : label(index);
}

void Task::read_labels(const std::filesystem::path& path) {
  if (path.empty()) return;
  const data::ClassNames names(path);
  if (kind == Kind::kNone || kind == Kind::kEmbed) return;
  // DETR's list may end in a name for "no object".
  const bool has_spare = head == "detr" && names.size() == classes + 1;
  labels = names.for_classes(classes == 0 || has_spare ? names.size() : classes);
  classes = labels.size() - (has_spare ? 1 : 0);
  labels.resize(classes);
}

std::string Task::to_json() const {
  if (!doubt.empty()) return "";
  Json json{{"version", kVersion}, {"task", name()}};
  if (kind == Kind::kDetect) {
    json.update({{"head", head},
                 {"score", score},
                 {"iou", iou},
                 {"max_boxes", max_boxes},
                 {"boxes", boxes}});
    if (classes > 0) json["classes"] = classes;
  }
  if (!pool.empty()) json["pool"] = pool;
  if (is_logit) json["logit"] = true;
  if (!labels.empty()) json["labels"] = labels;
  return to_text(json);
}

Task Task::from_json(const std::string& text) {
  try {
    const Json json = parse_json_or_null(text);
    if (!json.is_object()) fail_input("it is not a JSON object; correct it, or give --task");
    Task task;
    for (const auto& entry : json.items()) read_key(task, entry.key(), entry.value());
    task.check();
    return task;
  } catch (const Json::exception&) {
    fail_input("the metadata {}: a value has the wrong type", kTaskKey);
  } catch (const Error& error) {
    fail_input("the metadata {}: {}", kTaskKey, error.what());
  }
}

void Task::check() const {
  if (!head.empty()) find_head(head);
  if (!pool.empty()) one_of({"mean", "cls"}, "--pool", pool);
  if (!(score >= 0 && score < 1)) fail_usage("--score cannot be {}; give 0 to under 1", score);
  if (!(iou >= 0 && iou <= 1)) fail_usage("--iou cannot be {}; give 0 to 1", iou);
  if (max_boxes < 1 || max_boxes > kMostBoxes)
    fail_usage("--max-boxes must be 1 to {}", kMostBoxes);
}

Ports Ports::of(const Graph& graph) {
  // Every stride divides it, and no count of cells follows from it by chance.
  constexpr int64_t kSide = 704;
  AxisSizes sizes;
  Ports ports{named_signature(graph.inputs()), usual_outputs(graph), graph.metadata};
  for (NamedType& input : ports.inputs) {
    for (size_t axis = 0; axis < input.dims.size(); ++axis) {
      if (!input.dims[axis].empty())
        input.type.shape[axis] =
            sizes.try_emplace(input.dims[axis], axis == 0 ? 1 : kSide).first->second;
    }
  }
  for (size_t i = 0; i < ports.outputs.size(); ++i) {
    const Dims dims = dims_of(graph.outputs()[i].value);
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const int64_t extent = std::max(dims[axis].at(sizes).extent(), kUnknown);
      // So short a sound may give one frame, whose scores are not a classifier's.
      const bool is_one_by_chance = axis > 0 && extent == 1 && !dims[axis].is_known();
      ports.outputs[i].type.shape[axis] = is_one_by_chance ? kUnknown : extent;
    }
  }
  for (const Port& port : graph.outputs()) ports.parts.push_back(execute::joined_parts(port.value));
  const Node* last = graph.outputs()[0].value->producer();
  while (last != nullptr &&
         (operator_of(*last).is_view || last->op == "Cast" || last->op.ends_with("uantizeLinear")))
    last = last->input(0)->producer();
  ports.ends_in_sigmoid = last != nullptr && last->op == "Sigmoid";
  return ports;
}

Ports Ports::of(const Tensors& inputs, const Tensors& outputs) {
  Ports ports;
  for (const Tensor& input : inputs) ports.inputs.push_back({"", input.type()});
  for (const Tensor& output : outputs) ports.outputs.push_back({"", output.type()});
  return ports;
}

std::optional<std::array<size_t, 2>> Ports::image_axes() const {
  const Shape shape = inputs.empty() ? Shape() : inputs[0].type.shape;
  const auto is_channels = [&](size_t axis) { return shape[axis] == 1 || shape[axis] == 3; };
  if (shape.size() == 3 && shape[0] == 3) return {{1, 2}};
  if (shape.size() != 4) return std::nullopt;
  return !is_channels(1) && (is_channels(3) || (shape[3] == 4 && shape[1] != 4))
             ? std::array<size_t, 2>{1, 2}
             : std::array<size_t, 2>{2, 3};
}

std::optional<data::ImageSize> Ports::image_size() const {
  const auto axes = image_axes();
  if (!axes) return std::nullopt;
  const Shape& shape = inputs[0].type.shape;
  return data::ImageSize{static_cast<int>(shape[(*axes)[0]]), static_cast<int>(shape[(*axes)[1]])};
}

}  // namespace quantc::tasks
