#include "execute/float_engine.h"
#include "execute/reference_engine.h"
#include "library/native_engine.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "passes/bind_shapes.h"
#include "realize/realize.h"
#include "testing/conformance_cases.h"

// ONNX's own test cases.

namespace quantc::testing {
namespace {

/// Cases with `name` in theirs may be refused with `complaint`. docs/models.md states each limit.
struct StatedLimit {
  std::string_view name;
  std::string_view complaint;
};

constexpr StatedLimit kStatedLimits[] = {
    {"training", "training mode"},
    {"dropout_default_mask", "output 1"},
    {"maxpool_with_argmax", "output 1"},
    {"downsample_scales_cubic_align_corners", "ambiguous"},
    {"downsample_scales_linear_align_corners", "ambiguous"},
};

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Graph prepared(Graph graph, const Tensors& inputs) {
  run_all_passes(graph);
  return passes::bind_shapes(graph, shapes_of(inputs));
}

void check_answers(const ConformanceCase& test) {
  const Graph graph = test.load();
  const Tensors inputs = test.inputs();
  const Tensors expected = test.expected();
  const float tolerance = expected[0].dtype() == DType::kF16 ? 2e-3F : 1e-4F;
  expect_close(run_plainly(graph, inputs), expected, tolerance);
  expect_close(execute::make_float_engine(prepared(graph.clone(), inputs))->run(inputs), expected,
               tolerance);
  // What we write must be valid in our own opset, and mean the same.
  expect_close(
      run_plainly(onnx_io::import_onnx(onnx_io::export_onnx(graph), "again.onnx").graph, inputs),
      expected, tolerance);
}

/// Whether the case ran.
bool check_case(const std::string& name, const ConformanceCase& test) {
  try {
    if (test.unlisted().empty()) {
      check_answers(test);
      return true;
    }
    test.load();
    ADD_FAILURE() << "accepted, in spite of its " << test.unlisted()[0];
  } catch (const Error& error) {
    const auto is_named = [&](const std::string& word) { return has_part(error.what(), word); };
    const auto is_stated = [&](const StatedLimit& limit) {
      return has_part(name, limit.name) && has_part(error.what(), limit.complaint);
    };
    EXPECT_TRUE(error.kind() == ErrorKind::kInput &&
                (std::ranges::any_of(test.unlisted(), is_named) ||
                 std::ranges::any_of(kStatedLimits, is_stated)))
        << name << ": " << error.what();
  }
  return false;
}

/// Unconnected graphs as one, so that they take one compilation.
class Bundle {
 public:
  void add(const Graph& part, const Tensors& part_inputs) {
    std::unordered_map<const Value*, Value*> emulator{{nullptr, nullptr}};
    for (const Port& port : part.inputs())
      emulator[port.value] = graph.add_input("x", port.value->type);
    for (const Value& value : part.values()) {
      if (value.constant() != nullptr)
        emulator[&value] = graph.add_constant("c", *value.constant());
    }
    for (const Node& node : part.nodes()) {
      Values operands;
      for (const Value* input : node.inputs()) operands.push_back(emulator.at(input));
      const Values results = Builder(graph).add_with_results(node.outputs().size(), node.op,
                                                             operands, node.attributes);
      for (size_t i = 0; i < results.size(); ++i) emulator[node.output(i)] = results[i];
    }
    for (const Port& port : part.outputs())
      graph.add_output(fmt::format("y{}", graph.outputs().size()), emulator.at(port.value));
    inputs.insert(inputs.end(), part_inputs.begin(), part_inputs.end());
  }

  Tensors run_natively() const {
    const library::LibrarySettings settings{target::find_target("host"),
                                            library::Toolchain::find("")};
    return library::NativeEngine::load(library::build_library(graph, settings), 2)->run(inputs);
  }

  Graph graph;
  Tensors inputs;
};

class Conformance : public ::testing::Test {
 protected:
  void SetUp() override {
    if (folders_.empty()) GTEST_SKIP() << "libonnx-testdata is not installed";
  }
  std::vector<fs::path> folders_ = conformance_folders();
};

TEST_F(Conformance, ListedCasesPassAndAllOthersAreRefusedByName) {
  // Debian has no case for these in our element types; the other tests here check their values.
  std::set<std::string> covered{
      "Attention",       "CumSum", "ReduceLogSumExp",  "Einsum", "Gelu", "GroupNormalization",
      "LpNormalization", "Mish",   "RMSNormalization", "Swish"};
  int passed = 0;
  for (const fs::path& folder : folders_) {
    SCOPED_TRACE(folder.filename());
    const ConformanceCase test(folder);
    if (!check_case(folder.filename(), test)) continue;
    covered.insert(test.operators().begin(), test.operators().end());
    ++passed;
  }
  RecordProperty("passed", passed);
  RecordProperty("refused", static_cast<int>(folders_.size()) - passed);
  for (const Operator& op : all_operators()) {
    const bool is_standard = !has_part(op.name, ".");
    EXPECT_TRUE(!is_standard || covered.contains(std::string(op.name))) << op.name;
  }
}

TEST_F(Conformance, QuantizedCasesPassOnTheNativeEngine) {
  std::set<std::string> missing{"ConvInteger",   "DequantizeLinear", "DynamicQuantizeLinear",
                                "MatMulInteger", "QLinearConv",      "QLinearMatMul",
                                "QuantizeLinear"};
  const std::set<std::string> wanted = missing;
  Bundle bundle;
  Tensors expected;
  for (const fs::path& folder : folders_) {
    const ConformanceCase whole(folder);
    if (!whole.unlisted().empty() || !std::ranges::includes(wanted, whole.operators())) continue;
    const ConformanceCase test(folder, true);
    if (!check_case(folder.filename(), test)) continue;
    bundle.add(prepared(test.load(), test.inputs()), test.inputs());
    std::ranges::move(test.expected(), std::back_inserter(expected));
    missing.erase(*test.operators().begin());
  }
  EXPECT_THAT(missing, ::testing::IsEmpty());
  realize::realize(bundle.graph);
  EXPECT_THAT(ops_of(bundle.graph), ::testing::IsSupersetOf({kIntConv, kIntDense}));
  expect_close(bundle.run_natively(), expected, 1e-6F);
}

/// Kernels that the installed cases may not reach.
Graph further_kernels() {
  Net net;
  Value* x = net.input({3, 5});
  return net.finish({net.add("Gelu", {x}), net.add("Gelu", {x}, {{"approximate", "tanh"}}),
                     net.add("Mish", {x}), net.add("Swish", {x}),
                     net.add("CumSum", {x, net.ints({1})}), net.add("ReduceLogSumExp", {x}),
                     net.add("Range", {net.scalar(0), net.scalar(9), net.scalar(2)})});
}

TEST_F(Conformance, EveryPortableKernelRunsInACompiledLibrary) {
  Bundle bundle;
  std::set<std::string> kernels;
  const auto add_if_new = [&](const Graph& graph, const Tensors& inputs) {
    const size_t before = kernels.size();
    for (const Node& node : graph.nodes()) {
      if (const auto kernel = operator_of(node).kernel)
        kernels.insert(node.op + kernel(node).kernel.text());
    }
    if (kernels.size() > before) bundle.add(graph, inputs);
  };
  add_if_new(further_kernels(), random_inputs(further_kernels()));
  for (const fs::path& folder : folders_) {
    const ConformanceCase test(folder);
    const std::string name = folder.filename();
    const auto may_be_refused = [&](const StatedLimit& limit) {
      return has_part(name, limit.name);
    };
    if (test.unlisted().empty() && std::ranges::none_of(kStatedLimits, may_be_refused))
      add_if_new(prepared(test.load(), test.inputs()), test.inputs());
  }
  const Ops present = ops_of(bundle.graph);
  for (const Operator& op : all_operators()) {
    // Our own operators are tested with what makes them.
    const bool is_portable = op.kernel != nullptr && !has_part(op.name, ".");
    EXPECT_TRUE(!is_portable || std::ranges::count(present, op.name) > 0) << op.name;
  }
  expect_close(bundle.run_natively(),
               execute::make_reference_engine(bundle.graph.clone())->run(bundle.inputs), 1e-6F);
}

}  // namespace
}  // namespace quantc::testing
