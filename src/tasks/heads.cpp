#include "tasks/heads.h"

#include "support/choice.h"

namespace quantc::tasks {
namespace {

constexpr int64_t kBox = 4;

/// The strides of the feature pyramid that has so many cells, or none.
Ints strides_for(const Ports& ports, int64_t cells) {
  const data::ImageSize size = ports.image_size().value();
  for (const Ints& strides : {Ints{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}, {16, 32}}) {
    int64_t count = 0;
    for (const int64_t stride : strides)
      count += kernels::ceil_div<int64_t>(size.height, stride) *
               kernels::ceil_div<int64_t>(size.width, stride);
    if (count == cells) return strides;
  }
  return {};
}

bool is_float(const NamedType& port) {
  return port.type.dtype == DType::kF32 || port.type.dtype == DType::kF16;
}

/// The first output's shape, if it is a float [batch, a, b].
std::optional<Shape> table_shape(const Ports& ports) {
  const NamedType& first = ports.outputs[0];
  return is_float(first) && first.type.rank() == 3 ? std::optional(first.type.shape) : std::nullopt;
}

Value* column(const HeadSite& at, Value* table, int64_t position, int64_t axis = 2) {
  return at.build.add("Gather", {table, at.build.number(position, DType::kS64)}, {{"axis", axis}});
}

Value* slice(const HeadSite& at, Value* table, int64_t begin, int64_t end, int64_t axis = 2) {
  return at.build.add("Slice",
                      {table, at.build.ints({begin}), at.build.ints({end}), at.build.ints({axis})});
}

Value* times(const HeadSite& at, Value* a, Value* b) { return at.build.add("Mul", {a, b}); }

/// From centres and sizes, and the scores of all classes along `axis`.
Candidates centred_boxes(const HeadSite& at, const std::array<Value*, 4>& box, Value* scores,
                         int64_t axis = 2) {
  Builder& build = at.build;
  Value* best = build.add("ArgMax", {scores}, {{"axis", axis}});
  Candidates found{
      {},
      column(at, build.add("GatherElements", {scores, best}, {{"axis", axis}}), 0, axis),
      build.cast(column(at, best, 0, axis), DType::kF32)};
  for (size_t i = 0; i < 2; ++i) {
    Value* half = times(at, box.at(2 + i), build.scalar(0.5F));
    found.corners.at(i) = build.add("Sub", {box.at(i), half});
    found.corners.at(2 + i) = build.add("Add", {box.at(i), half});
  }
  return found;
}

std::array<Value*, 4> first_four(const HeadSite& at, Value* table, int64_t axis = 2) {
  return {column(at, table, 0, axis), column(at, table, 1, axis), column(at, table, 2, axis),
          column(at, table, 3, axis)};
}

Candidates with_objectness(const HeadSite& at, const std::array<Value*, 4>& box) {
  Value* table = at.outputs[0];
  Candidates found = centred_boxes(at, box, slice(at, table, kBox + 1, INT32_MAX));
  found.score = times(at, found.score, column(at, table, kBox));
  return found;
}

size_t classes_after_objectness(const Ports& ports) {
  return ports.outputs[0].type.shape[2] - kBox - 1;
}

/// Older exports also give each level's own tensor, with five axes.
Fit fit_yolov5(const Ports& ports) {
  const auto shape = table_shape(ports);
  if (!shape || (*shape)[2] < kBox + 2) return Fit::kNone;
  const int64_t rows = (*shape)[1];
  const bool stands_alone =
      std::ranges::all_of(std::span(ports.outputs).subspan(1),
                          [](const NamedType& other) { return other.type.rank() == 5; });
  const bool has_cells =
      !strides_for(ports, rows).empty() || (rows % 3 == 0 && !strides_for(ports, rows / 3).empty());
  return stands_alone && has_cells ? Fit::kLikely : Fit::kPossible;
}

Candidates decode_yolov5(const HeadSite& at) {
  return with_objectness(at, first_four(at, at.outputs[0]));
}

/// Ultralytics has the features ahead of the cells; some other exporters turn that round.
int64_t feature_axis(const Ports& ports) {
  const Shape& shape = ports.outputs[0].type.shape;
  return !strides_for(ports, shape[1]).empty() && strides_for(ports, shape[2]).empty() ? 2 : 1;
}

Fit fit_yolov8(const Ports& ports) {
  const auto shape = table_shape(ports);
  if (!shape || (*shape)[feature_axis(ports)] <= kBox) return Fit::kNone;
  const bool has_cells = !strides_for(ports, (*shape)[3 - feature_axis(ports)]).empty();
  return has_cells && ports.outputs.size() == 1 ? Fit::kLikely : Fit::kPossible;
}

size_t classes_of_yolov8(const Ports& ports) {
  return ports.outputs[0].type.shape[feature_axis(ports)] - kBox;
}

Candidates decode_yolov8(const HeadSite& at) {
  const int64_t axis = feature_axis(at.ports);
  return centred_boxes(at, first_four(at, at.outputs[0], axis),
                       slice(at, at.outputs[0], kBox, INT32_MAX, axis), axis);
}

Fit fit_yolov10(const Ports& ports) {
  constexpr int64_t kMostUsual = 1000;
  const auto shape = table_shape(ports);
  if (!shape || (*shape)[2] != kBox + 2) return Fit::kNone;
  return (*shape)[1] <= kMostUsual && ports.outputs.size() == 1 ? Fit::kLikely : Fit::kPossible;
}

size_t unknown_classes(const Ports& /*ports*/) { return 0; }

Candidates decode_yolov10(const HeadSite& at) {
  Value* table = at.outputs[0];
  return {first_four(at, table), column(at, table, kBox), column(at, table, kBox + 1)};
}

Fit fit_yolox(const Ports& ports) {
  const auto shape = table_shape(ports);
  if (!shape || (*shape)[2] < kBox + 2 || strides_for(ports, (*shape)[1]).empty())
    return Fit::kNone;
  return ports.outputs.size() == 1 ? Fit::kLikely : Fit::kPossible;
}

/// Each cell's column, row and stride.
std::array<Value*, 3> grid_of(const HeadSite& at) {
  Builder& build = at.build;
  const auto number = [&](int64_t value) { return build.number(value, DType::kS64); };
  std::array<Values, 3> levels;
  for (const int64_t stride : strides_for(at.ports, at.ports.outputs[0].type.shape[1])) {
    const auto cells_in = [&](Value* side) {
      return build.add("Div", {build.add("Add", {side, number(stride - 1)}), number(stride)});
    };
    Value* across = cells_in(at.width);
    Value* cells =
        build.add("Range", {number(0), times(at, cells_in(at.height), across), number(1)});
    levels[0].push_back(build.add("Mod", {cells, across}));
    levels[1].push_back(build.add("Div", {cells, across}));
    levels[2].push_back(build.add("Expand", {number(stride), build.dimensions(cells, 0, 1)}));
  }
  const auto joined = [&](size_t i) { return build.cast(build.join(levels.at(i)), DType::kF32); };
  return {joined(0), joined(1), joined(2)};
}

Candidates decode_yolox(const HeadSite& at) {
  const std::array<Value*, 3> grid = grid_of(at);
  std::array<Value*, 4> box = first_four(at, at.outputs[0]);
  for (size_t i = 0; i < box.size(); ++i) {
    Value* in_cells =
        i < 2 ? at.build.add("Add", {box.at(i), grid.at(i)}) : at.build.add("Exp", {box.at(i)});
    box.at(i) = times(at, in_cells, grid[2]);
  }
  return with_objectness(at, box);
}

/// Of the two outputs; the other holds the boxes. With three classes only the names tell.
size_t logits_position(const Ports& ports) {
  const auto is_boxes = [&](size_t i) { return ports.outputs[i].type.shape[2] == kBox; };
  return is_boxes(0) && (!is_boxes(1) || ports.outputs[0].name.find("box") != std::string::npos)
             ? 1
             : 0;
}

/// Those of its kin that score each class with a sigmoid, which this is not for, have 300 queries
/// or more.
Fit fit_detr(const Ports& ports) {
  constexpr int64_t kMostQueries = 200;
  const auto first = table_shape(ports);
  if (!first || ports.outputs.size() < 2 || !is_float(ports.outputs[1]) ||
      ports.outputs[1].type.rank() != 3)
    return Fit::kNone;
  const Shape& logits = ports.outputs[logits_position(ports)].type.shape;
  const Shape& boxes = ports.outputs[1 - logits_position(ports)].type.shape;
  if (boxes[2] != kBox || logits[2] < 2 || logits[1] != boxes[1]) return Fit::kNone;
  return boxes[1] > 0 && boxes[1] <= kMostQueries ? Fit::kLikely : Fit::kPossible;
}

size_t classes_of_detr(const Ports& ports) {
  return ports.outputs[logits_position(ports)].type.shape[2] - 1;
}

Candidates decode_detr(const HeadSite& at) {
  const size_t logits = logits_position(at.ports);
  std::array<Value*, 4> box = first_four(at, at.outputs[1 - logits]);
  for (size_t i = 0; i < box.size(); ++i)
    box.at(i) = times(at, box.at(i), at.build.cast(i % 2 == 0 ? at.width : at.height, DType::kF32));
  // The last class is "no object".
  return centred_boxes(at, box, slice(at, at.build.add("Softmax", {at.outputs[logits]}), 0, -1));
}

/// Which outputs hold the boxes, the scores and the classes; the first two may be one.
std::optional<std::array<size_t, 3>> list_positions(const Ports& ports) {
  const Signature& outputs = ports.outputs;
  const auto boxes = std::ranges::find_if(outputs, [](const NamedType& port) {
    const int rank = port.type.rank();
    return is_float(port) && (rank == 2 || rank == 3) &&
           (port.type.shape.back() == kBox || port.type.shape.back() == kBox + 1);
  });
  if (boxes == outputs.end()) return std::nullopt;
  const auto beside = [&](bool wants_float) {
    return std::ranges::find_if(outputs, [&](const NamedType& port) {
      return is_float(port) == wants_float &&
             port.type.shape == Shape(boxes->type.shape.begin(), boxes->type.shape.end() - 1);
    });
  };
  const auto scores = boxes->type.shape.back() == kBox ? beside(true) : boxes;
  if (scores == outputs.end() || beside(false) == outputs.end()) return std::nullopt;
  const auto position = [&](auto port) { return static_cast<size_t>(port - outputs.begin()); };
  return {{position(boxes), position(scores), position(beside(false))}};
}

Fit fit_list(const Ports& ports) { return list_positions(ports) ? Fit::kLikely : Fit::kNone; }

Candidates decode_list(const HeadSite& at) {
  const auto [boxes, scores, indices] = list_positions(at.ports).value();
  const auto batched = [&, is_batched = at.outputs[boxes]->rank() == 3](size_t position) {
    return is_batched ? at.outputs[position] : at.build.unsqueeze(at.outputs[position], {0});
  };
  return {first_four(at, batched(boxes)),
          scores == boxes ? column(at, batched(boxes), kBox) : batched(scores), batched(indices)};
}

}  // namespace

std::span<const Head> all_heads() {
  static constexpr std::array<Head, 6> kHeads{{
      {"yolov5", "[batch, cells, 5 + classes]", fit_yolov5, classes_after_objectness, decode_yolov5,
       true},
      {"yolov8", "[batch, 4 + classes, cells]", fit_yolov8, classes_of_yolov8, decode_yolov8, true},
      {"yolov10", "[batch, boxes, 6]", fit_yolov10, unknown_classes, decode_yolov10, false, false},
      {"yolox", "[batch, cells, 5 + classes], with a cell for each of strides 8, 16 and 32",
       fit_yolox, classes_after_objectness, decode_yolox, true},
      {"detr", "[batch, queries, classes + 1] and [batch, queries, 4]", fit_detr, classes_of_detr,
       decode_detr, false},
      {"list", "[boxes, 4], [boxes] of scores and [boxes] of integer classes", fit_list,
       unknown_classes, decode_list, false, false},
  }};
  return kHeads;
}

const Head& find_head(std::string_view name) {
  const std::span<const Head> heads = all_heads();
  return choose(heads, "--head", name == "yolo11" || name == "yolov11" ? "yolov8" : name);
}

}  // namespace quantc::tasks
