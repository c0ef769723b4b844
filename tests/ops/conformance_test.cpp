#include <onnx/onnx_pb.h>

#include <set>

#include "data/npy.h"
#include "execute/float_engine.h"
#include "onnx/import.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "passes/bind_shapes.h"
#include "testing/graphs.h"

// ONNX's own test cases. Each is either answered rightly or refused.

namespace quantc::testing {
namespace {

const fs::path kCases = "/usr/share/libonnx-testdata/data/node";

/// The cases pass weights, axes and shapes as inputs; real models hold them as constants.
Graph import_with_constants(const fs::path& folder) {
  onnx::ModelProto model;
  model.ParseFromString(read_file(folder / "model.onnx"));
  // A case names the opset that last changed its operator, which may be older than we read.
  for (auto& opset : *model.mutable_opset_import())
    opset.set_version(std::max<int64_t>(opset.version(), 7));
  onnx::GraphProto& graph = *model.mutable_graph();
  for (int i = 1; i < graph.input_size(); ++i) {
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.ParseFromString(read_file(folder / fmt::format("test_data_set_0/input_{}.pb", i)));
    tensor.set_name(graph.input(i).name());
  }
  // The mean and deviation that LayerNormalization can also give serve only training.
  while (graph.node(0).op_type() == "LayerNormalization" && graph.output_size() > 1)
    graph.mutable_output()->RemoveLast();
  return import_onnx(model.SerializeAsString(), folder / "model.onnx").graph;
}

/// Adds the operators that the case covers.
void check_case(const fs::path& folder, std::set<std::string>& covered) {
  Graph graph = import_with_constants(folder);
  const Ops ops = ops_of(graph);
  Tensors inputs;
  if (!graph.inputs().empty())
    inputs.push_back(read_tensor_file(folder / "test_data_set_0/input_0.pb"));
  Tensors expected;
  for (size_t i = 0; i < graph.outputs().size(); ++i)
    expected.push_back(read_tensor_file(folder / fmt::format("test_data_set_0/output_{}.pb", i)));
  if (!inputs.empty() && inputs[0].count() == 0)
    return;  // a 0 in an input's shape means "open" to us
  expect_close(run_plainly(graph, inputs), expected, 1e-4F);
  run_all_passes(graph);
  expect_close(make_float_engine(bind_shapes(graph, shapes_of(inputs)))->run(inputs), expected,
               1e-4F);
  covered.insert(ops.begin(), ops.end());
}

TEST(Conformance, EveryCaseIsRightOrRefusedAndEveryOperatorIsCovered) {
  if (!fs::exists(kCases)) GTEST_SKIP() << "libonnx-testdata is not installed";
  // Debian has no case for these in our element types; the passes' tests check their values.
  std::set<std::string> covered{"Cast", "GroupNormalization", "LpNormalization"};
  for (const fs::directory_entry& entry : fs::directory_iterator(kCases)) {
    SCOPED_TRACE(entry.path().filename());
    try {
      check_case(entry.path(), covered);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kInput) << error.what();
    }
  }
  for (const Operator& op : all_operators())
    EXPECT_TRUE(is_integer_operator(op.name) || covered.contains(std::string(op.name))) << op.name;
}

}  // namespace
}  // namespace quantc::testing
