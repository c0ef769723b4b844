#include "testing/open_graphs.h"

#include "driver/realization.h"
#include "ir/axis_limits.h"
#include "passes/bind_shapes.h"

namespace quantc::testing {
namespace {

Values add_image_layers(Net& net) {
  const auto strided = [](int64_t groups) {
    return Attributes{{"strides", Ints{2, 2}}, {"group", groups}};
  };
  Value* stem = net.relu(net.conv(net.input({1, 3, 28, 28}), 64, 7, strided(1)));
  Value* block = net.relu(net.add("Add", {net.conv(net.relu(net.conv(stem, 64)), 64), stem}));
  Value* pooled =
      net.add("MaxPool", {block},
              {{"kernel_shape", Ints{3, 3}}, {"strides", Ints{2, 2}}, {"pads", Ints(4, 1)}});
  Value* deep = net.relu(net.conv(net.relu(net.conv(pooled, 96, 1)), 100));
  Value* light = net.add("HardSwish", {net.conv(block, 64, 5, strided(64))});
  Value* gate = net.add("Sigmoid", {net.conv(net.add("GlobalAveragePool", {light}), 64, 1)});
  Value* joined =
      net.add("Concat", {net.conv(net.add("Mul", {light, gate}), 40, 1), deep}, {{"axis", 1}});
  Value* doubled = net.add("Resize", {joined, nullptr, net.floats({4}, {1, 1, 2, 2})});
  Value* spread = net.add("ConvTranspose", {deep, net.random({100, 8, 2, 2}, -0.1F, 0.1F)},
                          {{"strides", Ints{2, 2}}});
  return {net.conv(net.conv(doubled, 140, 3, {{"group", 140}}), 5, 1), spread,
          net.conv(net.conv(pooled, 64, 9, {{"group", 64}}), 5, 1),
          net.dense(net.add("Flatten", {net.add("GlobalAveragePool", {joined})}), 10)};
}

/// Some of it follows from the batch alone, and some from the length too.
Value* add_position_code(Net& net, Value* tokens) {
  const auto counted = [&](int64_t axis, const Ints& new_axes) {
    const auto number = [&](int64_t value) { return net.constant(Tensor::scalar(value)); };
    Value* size = net.add("Gather", {net.add("Shape", {tokens}), number(axis)});
    Value* range = net.add("Cast", {net.add("Range", {number(0), size, number(1)})}, {{"to", 1}});
    Value* column = net.add("Unsqueeze", {range, net.ints(new_axes)});
    return net.add("Abs",
                   {net.add("Mul", {column, net.random({tokens->shape()[2]}, -0.02F, 0.02F)})});
  };
  return net.add("Sub", {counted(0, {1, 2}), counted(1, {0, 2})});
}

Value* add_encoder_layer(Net& net) {
  constexpr int64_t kWidth = 64;
  const auto dense = [&](Value* x, int64_t filters) {
    return net.add("MatMul", {x, net.random({x->shape().back(), filters}, -0.2F, 0.2F)});
  };
  const auto heads = [&](Value* x, const Ints& order) {
    return net.add("Transpose", {net.add("Reshape", {dense(x, kWidth), net.ints({0, 0, 2, -1})})},
                   {{"perm", order}});
  };
  Value* x = net.input({1, 19, kWidth});
  x = net.add("Add", {x, add_position_code(net, x)});
  Value* scores = net.add("MatMul", {heads(x, {0, 2, 1, 3}), heads(x, {0, 2, 3, 1})});
  Value* mask = net.add("Transpose", {net.add("ReduceMean", {x}, {{"axes", Ints{2}}})},
                        {{"perm", Ints{0, 2, 1}}});
  scores = net.add("Add", {scores, net.add("Unsqueeze", {mask, net.ints({1})})});
  Value* mixed = net.add("MatMul", {net.add("Softmax", {scores}), heads(x, {0, 2, 1, 3})});
  mixed = net.add("Transpose", {mixed}, {{"perm", Ints{0, 2, 1, 3}}});
  Value* sum =
      net.add("Add", {x, dense(net.add("Reshape", {mixed, net.ints({0, 0, -1})}), kWidth)});
  Value* normal = net.add("LayerNormalization", {sum, net.random({kWidth}, 0.5F, 1)});
  return dense(net.add("Gelu", {dense(normal, 130)}), 7);
}

}  // namespace

OpenModel OpenModel::from(Graph graph, const QuantizationOptions& options) {
  const Tensors feed = random_inputs(graph);
  std::vector<Shape> shapes = shapes_of(feed);
  for (Shape& shape : shapes) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (axis != (shape.size() == 4 ? 1 : 2)) shape[axis] = kUnknown;
    }
  }
  passes::set_input_shapes(graph, shapes);
  OpenModel open{driver::Model::from({quantized_on(graph, {feed}, options), {}}, "q.onnx", {}),
                 shapes_of(feed)};
  open.model.run_passes();
  return open;
}

Graph OpenModel::realized() const { return driver::realize_open(model, usual).graph; }

Values add_wide_layers(Net& net) {
  Value* states = add_encoder_layer(net);
  Values outputs = add_image_layers(net);
  outputs.push_back(states);
  return outputs;
}

OpenModel wide_open_model() {
  Net net;
  return OpenModel::from(net.finish(add_wide_layers(net)));
}

std::vector<Shape> draw_shapes(const Graph& graph, int times, Net& dice) {
  constexpr int kTries = 6;
  const ShapeCheck check(graph.open);
  AxisSizes sizes = graph.open.usual_sizes();
  for (auto& [name, size] : sizes) {
    const int64_t usual = size;
    for (int tries = 0; tries == 0 || check.failure(sizes) != nullptr; ++tries)
      size = tries < kTries ? dice.between(1, times * static_cast<int>(usual)) : usual;
  }
  return passes::input_shapes_at(graph, sizes);
}

}  // namespace quantc::testing
