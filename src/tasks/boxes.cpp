#include "tasks/boxes.h"

#include <cmath>

#include "execute/reference_engine.h"
#include "passes/bind_shapes.h"
#include "passes/fold_constant.h"
#include "tasks/heads.h"

namespace quantc::tasks {
namespace {

constexpr int64_t kColumns = 6;

/// [batch, cells, parts]
Value* side_by_side(Builder& build, Values parts) {
  for (Value*& part : parts) part = build.unsqueeze(part, {2});
  return build.add("Concat", parts, {{"axis", 2}});
}

/// The scores, with 0 for each box that a better one of its class overlaps. The classes are moved
/// apart on a grid, so that one suppression serves them all and floats still resolve a pixel.
Value* suppressed_scores(const HeadSite& at, const Candidates& found, const Task& task) {
  Builder& build = at.build;
  const auto times = [&](Value* x, float factor) {
    return build.add("Mul", {x, build.scalar(factor)});
  };
  const float across = std::ceil(std::sqrt(static_cast<float>(task.classes)));
  Value* side = build.cast(build.add("Max", {at.height, at.width}), DType::kF32);
  Value* row =
      build.add("Floor", {times(build.add("Add", {found.index, build.scalar(0.5F)}), 1 / across)});
  Values shifts{build.add("Sub", {found.index, times(row, across)}), row};
  for (Value*& shift : shifts) shift = build.add("Mul", {shift, times(side, 3)});
  Values corners;
  for (Value* corner : found.corners) {
    Value* near = build.add("Min", {build.add("Max", {corner, times(side, -1)}), times(side, 2)});
    corners.push_back(build.add("Add", {near, shifts[corners.size() % 2]}));
  }
  Value* scores = build.unsqueeze(found.score, {1});
  Value* kept = build.add("NonMaxSuppression",
                          {side_by_side(build, corners), scores, build.ints({task.max_boxes}),
                           build.constant(Tensor::list<float>({static_cast<float>(task.iou)})),
                           build.constant(Tensor::list<float>({static_cast<float>(task.score)}))});
  Value* zeros = build.add("Expand", {build.scalar(0), build.add("Shape", {scores})});
  return build.add("Squeeze",
                   {build.add("ScatterND", {zeros, kept, build.add("GatherND", {scores, kept})}),
                    build.ints({1})});
}

Value* best_boxes(const HeadSite& at, const Task& task) {
  Builder& build = at.build;
  const Head& head = head_of(task);
  const Candidates found = head.decode(at);
  Value* least = build.scalar(static_cast<float>(task.score));
  Value* scores = head.needs_suppression
                      ? suppressed_scores(at, found, task)
                      : build.add("Where", {build.add("Less", {least, found.score}), found.score,
                                            build.scalar(0)});
  Value* wanted = build.ints({task.max_boxes});
  Value* count = build.add("Min", {build.dimensions(scores, 1, 2), wanted});
  const Values best = build.add_with_results(2, "TopK", {scores, count});
  const auto picked = [&](Value* all) {
    return build.add("GatherElements", {all, best[1]}, {{"axis", 1}});
  };
  Values columns;
  for (Value* corner : found.corners) columns.push_back(picked(corner));
  columns.insert(columns.end(), {best[0], picked(found.index)});
  Value* is_used = build.unsqueeze(build.add("Less", {least, best[0]}), {2});
  Value* rows = build.add("Where", {is_used, side_by_side(build, columns), build.scalar(0)});
  if (rows->shape()[1] == task.max_boxes) return rows;
  return build.add("Pad", {rows, build.join({build.ints({0, 0, 0, 0}),
                                             build.add("Sub", {wanted, count}), build.ints({0})})});
}

}  // namespace

void append_boxes(Graph& graph, Task task) {
  if (task.boxes) return;
  const Ports ports = Ports::of(graph);
  Builder build(graph, "boxes");
  const Port image = graph.inputs()[0];
  const auto side = [&](size_t axis) {
    return build.reshape(build.dimensions(image.value, axis, axis + 1), {});
  };
  const std::array<size_t, 2> axes = ports.image_axes().value();
  HeadSite site{build, ports, {}, side(axes[0]), side(axes[1])};
  for (const Port& port : graph.outputs())
    site.outputs.push_back(build.cast(port.value, DType::kF32));
  Value* table = best_boxes(site, task);
  graph.clear_outputs();
  graph.add_output(image.name == "boxes" ? "found_boxes" : "boxes", table,
                   {image.dimension_names.size() == 4 ? image.dimension_names[0] : "", "", ""});
  graph.remove_unused();
  passes::fold_constant(graph);
  task.boxes = true;
  graph.metadata[kTaskKey] = task.to_json();
}

Tensor BoxDecoder::run(const Tensors& inputs, const Tensors& outputs, bool stops_at_scores) {
  std::vector<Shape> shapes = shapes_of(outputs);
  shapes.push_back(inputs.at(0).shape());
  if (!engine_ || built_for_ != std::pair(shapes, stops_at_scores)) {
    built_for_ = {shapes, stops_at_scores};
    Ports ports = Ports::of(inputs, outputs);
    for (size_t i = 0; i < outputs.size(); ++i) ports.outputs[i].name = output_names_.at(i);
    if (head_of(task_).fit(ports) == Fit::kNone)
      fail_input("for an input of {}, the model's output is {}, but its head is to be {}",
                 to_string(inputs[0].shape()), to_string(outputs[0].shape()), head_of(task_).form);
    Graph graph;
    Builder build(graph, "boxes");
    const data::ImageSize size = ports.image_size().value();
    HeadSite site{build,
                  ports,
                  {},
                  build.number(size.height, DType::kS64),
                  build.number(size.width, DType::kS64)};
    for (const Tensor& output : outputs)
      site.outputs.push_back(build.cast(graph.add_input("output", output.type()), DType::kF32));
    graph.add_output("boxes",
                     stops_at_scores ? head_of(task_).decode(site).score : best_boxes(site, task_));
    graph.remove_unused();
    engine_ = execute::make_reference_engine(passes::bind_shapes(graph, shapes_of(outputs)));
  }
  return engine_->run(outputs)[0];
}

std::vector<Box> boxes_in(const Tensor& table, size_t row, const data::Placement& placement) {
  const auto within = [](const data::Placement::Axis& axis, float position) {
    return static_cast<float>(std::fmin(std::fmax(axis.to_original(position), 0), axis.original));
  };
  const size_t size = table.shape()[1] * kColumns;
  std::vector<Box> boxes;
  for (auto rest = table.values<float>().subspan(row * size, size); !rest.empty() && rest[4] > 0;
       rest = rest.subspan(kColumns)) {
    if (!(rest[5] >= 0 && rest[5] < 1e7F)) continue;  // some exports pad with class -1
    boxes.push_back({within(placement.columns, rest[0]), within(placement.rows, rest[1]),
                     within(placement.columns, rest[2]), within(placement.rows, rest[3]), rest[4],
                     static_cast<size_t>(std::lrint(rest[5]))});
  }
  return boxes;
}

}  // namespace quantc::tasks
