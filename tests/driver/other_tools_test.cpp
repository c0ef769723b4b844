// Files that PyTorch, ONNX Runtime and NNCF quantized, against their own answers.

#include "driver/realization.h"
#include "execute/metrics.h"
#include "library/native_engine.h"
#include "ops/integer.h"
#include "testing/kernel_sweep.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

struct Outcome {
  Json facts;  ///< The case's own case.json.
  Coverage coverage;
  Tensor actual;
  Tensor expected;

  double largest_difference() const {
    return execute::compare(actual, expected, 0, 0).max_difference;
  }
};

class OtherTools : public ::testing::TestWithParam<std::string> {
 protected:
  /// Runs each of the producer's cases in `group` natively, and hands it to `check`.
  template <class Check>
  static void for_each_case(const std::string& group, Check check) {
    const fs::path cases = path_from_environment("QUANTC_CASES_DIR") / group;
    if (!fs::exists(cases)) GTEST_SKIP() << "run tools/setup-python cases";
    int count = 0;
    for (const fs::path& folder : fs::directory_iterator(cases)) {
      if (!folder.filename().string().starts_with(GetParam())) continue;
      SCOPED_TRACE(folder.filename());
      const Tensors inputs{data::read_tensor_file(folder / "input_0.npy")};
      const auto [graph, coverage, stuck] =
          driver::realize_fixed(driver::Model::load(folder / "model.onnx", {}), shapes_of(inputs));
      const auto native = library::NativeEngine::load(
          library::build_library(graph,
                                 {target::find_target("host"), library::Toolchain::find("")}),
          1);
      const Outcome outcome{Json::parse(read_file(folder / "case.json")), coverage,
                            native->run(inputs).at(0),
                            data::read_tensor_file(folder / "output_0.npy")};
      ASSERT_EQ(outcome.actual.type(), outcome.expected.type());
      EXPECT_TRUE(std::ranges::any_of(
          graph.nodes(), [](const Node& node) { return is_integer_operator(node.op); }));
      // What a producer leaves in float, and a bias that leaves its sums no room, are not ours to
      // change.
      for (const FloatNode& node : coverage.float_nodes) {
        EXPECT_THAT(node.reason,
                    ::testing::AnyOf(HasSubstr("input is float"), HasSubstr("not quantized"),
                                     HasSubstr("not all rounded"), HasSubstr("overflow")))
            << node.name;
      }
      check(outcome);
      ++count;
    }
    EXPECT_GT(count, 0);
  }
};

TEST_P(OtherTools, EachModuleIsWithinOneStepOfItsSource) {
  for_each_case("modules", [](const Outcome& outcome) {
    EXPECT_LE(outcome.largest_difference(), outcome.facts["step"].get<double>() * 1.001);
  });
}

TEST_P(OtherTools, EachModelGivesItsSourcesTopThree) {
  for_each_case("models", [](const Outcome& outcome) {
    EXPECT_GE(outcome.coverage.int8_macs_percent(), 90);
    EXPECT_EQ(execute::top_classes(outcome.actual.values<float>(), 3),
              execute::top_classes(outcome.expected.values<float>(), 3));
    EXPECT_LT(outcome.largest_difference(), 1);  // the top classes are about 2 to 4 apart
  });
}

INSTANTIATE_TEST_SUITE_P(Slow, OtherTools,
                         ::testing::Values("torch", "ort_qdq", "ort_qoperator", "nncf"),
                         as_test_name);

using OtherToolsDynamic = OtherTools;

TEST_P(OtherToolsDynamic, MatchesOnnxRuntime) {
  for_each_case("dynamic", [](const Outcome& outcome) {
    EXPECT_EQ(outcome.coverage.int8_macs_percent(), 100);
    EXPECT_LE(outcome.largest_difference(), 1e-4);
  });
}

INSTANTIATE_TEST_SUITE_P(Slow, OtherToolsDynamic, ::testing::Values("ort_dynamic"), as_test_name);

}  // namespace
}  // namespace quantc::testing
