#include <onnx/onnx_pb.h>

#include "onnx/export.h"
#include "onnx/import.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

onnx::ModelProto as_proto(const Graph& graph) {
  onnx::ModelProto model;
  model.ParseFromString(onnx_io::export_onnx(graph));
  return model;
}

class Import : public InFolder {
 protected:
  Import() {
    Net net;
    graph_ = net.finish({net.relu(net.conv(net.input({1, 2, 4, 4}), 3))});
    model_ = as_proto(graph_);
  }
  Graph load() const {
    return onnx_io::import_onnx(put("m.onnx", model_.SerializeAsString())).graph;
  }
  void expect_refused(const std::vector<std::string>& words) const {
    expect_error(ErrorKind::kInput, words, [&] { load(); });
  }
  void expect_same_values() const {
    expect_identical(run_plainly(load(), random_inputs(graph_)),
                     run_plainly(graph_, random_inputs(graph_)));
  }
  onnx::NodeProto& node(int index) { return *model_.mutable_graph()->mutable_node(index); }
  onnx::TensorProto& weights() { return *model_.mutable_graph()->mutable_initializer(0); }

  Graph graph_;
  onnx::ModelProto model_;
};

TEST_F(Import, RoundTripsToTheSameBytes) {
  EXPECT_EQ(onnx_io::export_onnx(load()), onnx_io::export_onnx(graph_));
}

TEST_F(Import, SortsNodesAndDropsWeightsListedAsInputs) {
  model_.mutable_graph()->mutable_node()->SwapElements(0, 1);
  model_.mutable_graph()->add_input()->set_name(weights().name());
  model_.mutable_opset_import(0)->set_version(25);
  EXPECT_EQ(load().inputs().size(), 1);
  expect_same_values();
}

TEST_F(Import, ListsAllUnsupportedOperatorsAtOnce) {
  node(0).set_op_type("Det");
  node(1).set_op_type("Magic");
  node(1).set_domain("com.example");
  expect_refused({"m.onnx", "Det: 'Conv0'", "com.example.Magic: 'Relu0'"});
}

TEST_F(Import, RefusesOurOwnOperatorsInAFile) {
  node(0).set_op_type("quantc.IntConv");
  expect_refused({"does not support"});
}

TEST_F(Import, RefusesCyclesAndDanglingNames) {
  node(0).set_input(0, "y0");
  expect_refused({"cycle"});
  node(0).set_input(0, "ghost");
  expect_refused({"'Conv0'", "'ghost'"});
}

TEST_F(Import, RefusesDataThatDoesNotMatchItsShape) {
  weights().set_dims(0, 1 << 20);
  expect_refused({"'constant'", "do not match"});
}

TEST_F(Import, EveryTruncationIsRefused) {
  const std::string bytes = model_.SerializeAsString();
  for (size_t size = 0; size < bytes.size(); ++size)
    expect_error(ErrorKind::kInput, {"cut.onnx"},
                 [&] { onnx_io::import_onnx(bytes.substr(0, size), "cut.onnx"); });
}

TEST_F(Import, ReadsExternalDataOnlyFromTheModelsFolder) {
  put("m.data", "skip" + weights().raw_data());
  weights().clear_raw_data();
  weights().set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", "m.data"}, {"offset", "4"}}) {
    auto& entry = *weights().add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  expect_same_values();
  put("m.data", "short");
  expect_refused({"m.data", "cut short"});
  weights().mutable_external_data(0)->set_value("a/../../m.data");
  expect_refused({"model's folder"});
}

TEST_F(Import, OldSoftmaxRunsOverAllLaterAxes) {
  Net net;
  model_ = as_proto(net.finish({net.add("Softmax", {net.input({1, 2, 2})})}));
  model_.mutable_opset_import(0)->set_version(11);
  expect_close(run_plainly(load(), {Tensor({DType::kF32, {1, 2, 2}})}),
               {Tensor::of<float>({1, 2, 2}, {0.25F, 0.25F, 0.25F, 0.25F})});
}

TEST(Export, KeepsTheInterface) {
  Net net;
  Value* x = net.graph.add_input("x", {DType::kF32, {kUnknown, 2}}, {"batch", ""});
  net.graph.add_input("unused", {DType::kS64, {1}});
  Value* relu = net.relu(x);
  net.graph.metadata["note"] = "kept";
  const Graph graph = net.finish({relu, relu, x, net.scalar(3)});
  const Graph back = onnx_io::import_onnx(onnx_io::export_onnx(graph), "m.onnx").graph;
  EXPECT_EQ(back.inputs().size(), 2);
  EXPECT_THAT(back.inputs()[0].dimension_names, ElementsAre("batch", ""));
  EXPECT_EQ(back.metadata.at("note"), "kept");
  for (size_t i = 0; i < 4; ++i) EXPECT_EQ(back.outputs().at(i).name, fmt::format("y{}", i));
  expect_identical(run_plainly(back, random_inputs(graph)),
                   run_plainly(graph, random_inputs(graph)));
}

TEST(Export, ASharedNameStaysWithTheLayerAndTakesNoOtherNodes) {
  Net net;
  Value* x = net.relu(net.input({2, 2}));
  Value* first = net.add("MatMul", {x, x});
  Value* second = net.add("MatMul", {first, x});
  x->producer()->name = first->producer()->name = "product";
  second->producer()->name = "product_1";
  const Graph back =
      onnx_io::import_onnx(onnx_io::export_onnx(net.finish({second})), "m.onnx").graph;
  std::vector<std::string> names;
  for (const Node& node : back.nodes()) names.push_back(node.name);
  EXPECT_THAT(names, ElementsAre("product_2", "product", "product_1"));
}

}  // namespace
}  // namespace quantc::testing
