#include "tasks/boxes.h"
#include "testing/graphs.h"
#include "testing/onnx_text.h"

namespace quantc::testing {
namespace {

/// The first two rows that a head gives for an input of 32 by 64. --boxes must give the same.
std::vector<float> decoded(const std::string& head, const Tensors& outputs) {
  const Tensors image{Tensor({DType::kF32, {1, 3, 32, 64}})};
  const tasks::Task task =
      tasks::resolve_task({.head = head, .max_boxes = 2}, tasks::Ports::of(image, outputs));
  const Tensor table = tasks::BoxDecoder(task, Strings(outputs.size())).table(image, outputs);
  Net net;
  net.input(image[0].shape());
  Values given;
  Tensors inputs = image;
  for (const Tensor& output : outputs)
    given.push_back(net.input(inputs.emplace_back(output).shape(), output.dtype()));
  Graph graph = net.finish(given);
  tasks::append_boxes(graph, task);
  expect_identical(run_everywhere(graph, inputs), {table});
  return table.as_vector<float>();
}

/// [1, rows, columns], with zeros but for these rows.
Tensor table_of(int64_t rows, const std::map<int64_t, std::vector<float>>& filled) {
  const int64_t columns = std::ssize(filled.begin()->second);
  std::vector<float> values(rows * columns);
  for (const auto& [row, numbers] : filled)
    std::ranges::copy(numbers, values.begin() + row * columns);
  return Tensor::of({1, rows, columns}, values);
}

TEST(Heads, Yolov5MultipliesByObjectnessAndSuppressesWithinAClass) {
  const std::vector<float> best{20, 10, 8, 4, 0.9F, 0.1F, 1};
  EXPECT_THAT(decoded("yolov5", {table_of(126, {{3, {20, 10, 8, 4.2F, 0.8F, 0.1F, 1}},
                                                {9, best},
                                                {70, {20, 10, 8, 4, 0.6F, 0.5F, 0.4F}}})}),
              are_near({16, 8, 24, 12, 0.9F, 1, 16, 8, 24, 12, 0.3F, 0}));
  EXPECT_THAT(
      decoded("yolov5", {table_of(126, {{9, best}, {70, {50, 10, 8, 4, 0.4F, 0.5F, 0.4F}}})}),
      are_near({16, 8, 24, 12, 0.9F, 1, 0, 0, 0, 0, 0, 0}));
}

TEST(Heads, YoloxCountsFromItsCellInUnitsOfItsStride) {
  // Cell 32 + 6 is the third in the second row of stride 16.
  EXPECT_THAT(decoded("yolox", {table_of(42, {{38, {0.5F, 0.25F, 0, std::log(0.5F), 0.5F, 0, 0.8F}},
                                              {41, {0, 0.5F, 0, 0, 1, 0.7F, 0}}})}),
              are_near({16, 0, 48, 32, 0.7F, 0, 32, 16, 48, 24, 0.4F, 1}));
}

TEST(Heads, Yolov10AndDetrSuppressNothing) {
  EXPECT_THAT(
      decoded("yolov10", {table_of(5, {{0, {1, 2, 3, 4, 0.5F, 7}}, {1, {1, 2, 3, 4, 0.6F, 7}}})}),
      are_near({1, 2, 3, 4, 0.6F, 7, 1, 2, 3, 4, 0.5F, 7}));
  const std::vector<float> box{0.5F, 0.25F, 0.25F, 0.5F};
  EXPECT_THAT(
      decoded("detr", {table_of(3, {{0, {0, std::log(3.0F), 0}}, {1, {0, 0, 9}}, {2, {-99, 0, 0}}}),
                       table_of(3, {{0, box}, {2, box}})}),
      are_near({24, 0, 40, 16, 0.6F, 1, 24, 0, 40, 16, 0.5F, 1}));
}

TEST(Heads, TheOutputsShowTheTaskWhereTheyLeaveNoDoubt) {
  const auto found = [](const std::vector<Shape>& shapes) {
    tasks::Ports ports{{{"image", {DType::kF32, {1, 3, 640, 640}}}}, {}};
    for (const Shape& shape : shapes) ports.outputs.push_back({"y", {DType::kF32, shape}});
    const tasks::Task task = tasks::resolve_task({}, ports);
    return task.head.empty() ? std::string(task.name()) : task.head;
  };
  EXPECT_EQ(found({{1, 25200, 85}}), "yolov5");
  EXPECT_EQ(found({{1, 84, 8400}}), "yolov8");
  EXPECT_EQ(found({{1, 300, 6}}), "yolov10");
  EXPECT_EQ(found({{1, 100, 92}, {1, 100, 4}}), "detr");
  EXPECT_EQ(found({{1, 21, 640, 640}}), "segment");
  EXPECT_EQ(found({{1, 1000}}), "classify");
  EXPECT_EQ(found({{1, 8400, 85}}), "none");
  EXPECT_EQ(found({{1, 3, 640, 640}}), "none");
  EXPECT_EQ(found({{1, 116, 8400}, {1, 32, 160, 160}}), "none");
}

TEST(Heads, ScoresForEachFrameOfASoundAreNoClassifiers) {
  Net net;
  const Graph graph = net.finish({net.add(
      "Conv", {net.input({1, 1, kUnknown}), net.random({32, 1, 400})}, {{"strides", Ints{320}}})});
  EXPECT_EQ(tasks::resolve_task({}, tasks::Ports::of(graph)).name(), "none");
}

TEST(Heads, StoredSettingsAreChecked) {
  for (const char* text :
       {R"({"version": 2})", R"({"scor": 0.5})", R"({"score": "x"})", R"({"head": "ssd"})", "["})
    expect_error(ErrorKind::kInput, {"quantc.task"}, [&] { tasks::Task::from_json(text); });
}

}  // namespace
}  // namespace quantc::testing
