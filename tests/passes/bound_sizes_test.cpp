// Sizes that depend on the data.

#include "library/native_engine.h"
#include "onnx/export.h"
#include "passes/bind_shapes.h"
#include "testing/arm_emulator.h"
#include "testing/emulator_runner.h"
#include "testing/peer_commands.h"
#include "testing/selections.h"

namespace quantc::testing {
namespace {

constexpr std::array<unsigned, 6> kSelections{0b111111, 0b000100, 0, 0b101001, 0b011110, 0b100001};

Graph selecting_graph() {
  Graph graph = import_proto(selection_model());
  run_all_passes(graph);
  return graph;
}

TEST(FoundSizes, GiveWhatKnownSizesWould) {
  for (const unsigned rows : kSelections) {
    SCOPED_TRACE(rows);
    Ints positions;
    for (int i = 0; i < 6; ++i) {
      if ((rows >> i & 1U) != 0) positions.push_back(i);
    }
    if (positions.empty()) continue;
    const Tensors inputs = selection_inputs(rows);
    expect_close(run_everywhere(import_proto(selection_model()), inputs),
                 run_plainly(import_proto(selection_model(static_cast<int>(positions.size()))),
                             {inputs[0], Tensor::of({1, std::ssize(positions)}, positions)}));
  }
}

TEST(FoundSizes, MayBeZero) {
  const Tensors inputs = selection_inputs(0);
  const Tensors outputs = run_everywhere(import_proto(selection_model()), inputs);
  EXPECT_THAT(outputs[0].shape(), ElementsAre(1, 0));
  EXPECT_THAT(outputs[1].shape(), ElementsAre(4, 0));
  EXPECT_THAT(outputs[4].as_vector<float>(), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(outputs[5].as_vector<float>(), ElementsAre(1, 1, 1, 1));
  EXPECT_EQ(outputs[14], inputs[0]);
  EXPECT_EQ(outputs[27], inputs[0]);
}

TEST(FoundSizes, ABranchMayGiveAnotherLength) {
  const Graph graph = import_text(17, R"((float[3] x, bool c) => (y) {
    y = If<then_branch = a () => (float t) { t = Concat<axis = 0>(x, x) },
           else_branch = b () => (float t) { t = Neg(x) }>(c) })");
  const auto result = [&](int64_t condition) {
    return first_result(graph,
                        {counting({3}), Tensor::from_integers({DType::kBool, {}}, {condition})});
  };
  EXPECT_THAT(result(1), ElementsAre(1, 2, 3, 1, 2, 3));
  EXPECT_THAT(result(0), ElementsAre(-1, -2, -3));
}

class FoundSizeCommands : public PeerCommands {
 protected:
  void SetUp() override { put("m.onnx", onnx_io::export_onnx(selecting_graph())); }
};

TEST_F(FoundSizeCommands, ALibraryGivesTheBoundAndThenEachRunsShape) {
  json({"compile", "m.onnx", "-o", "libm.so"});
  EXPECT_THAT(read_file(at("model.h")), HasSubstr("#define MODEL_OUTPUT_1_ELEMENTS 24\n"));
  library::NativeEngine native(at("libm.so"), 2);
  const Graph graph = selecting_graph();
  for (const unsigned rows : kSelections)
    expect_identical(native.run(selection_inputs(rows)),
                     run_plainly(graph, selection_inputs(rows)));

  put("main.c", R"(#include <stdio.h>
    #include "model.h"
    int main(void) {
      static int64_t buffers[64][256];
      float x[24] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, scores[6] = {1, 0, 1};
      const void* inputs[] = {x, scores};
      const int64_t x_shape[] = {6, 4}, scores_shape[] = {6};
      const int64_t* shapes[] = {x_shape, scores_shape};
      void* outputs[64];
      for (int i = 0; i < 64; ++i) outputs[i] = buffers[i];
      model_context* context;
      int status = model_create(NULL, &context);
      for (int turn = 0; turn < 3; ++turn) {
        int64_t shape[2];
        status |= model_output_shape(context, 1, shape);
        printf("%dx%d ", (int)shape[0], (int)shape[1]);
        status |= turn == 0 ? model_run(context, inputs, outputs) : model_reshape(context, shapes);
      }
      for (int i = 0; i < 8; ++i) printf("%g ", ((float*)outputs[1])[i]);
      model_destroy(context);
      return status;
    })");
  EXPECT_EQ(run_process({"sh", "-c", "gcc main.c ./libm.so -o main && ./main"}, at("")).output,
            "4x6 4x2 4x6 1 9 2 10 3 11 4 12 ");

  put("wrapper.py", R"(
import model, numpy as np
x = np.arange(24, dtype=np.float32).reshape(6, 4)
with model.Model() as m:
    for scores in [1, 0, 1, 0, 0, 0], [0] * 6, [1] * 6:
        print(np.array_equal(m.run(x, np.float32(scores))[1], x[np.bool_(scores)].T))
)");
  const ProcessResult wrapped = run_process({"/usr/bin/python3", "-B", "wrapper.py"}, at(""));
  EXPECT_EQ(wrapped.output, "True\nTrue\nTrue\n") << wrapped.errors;
}

TEST_F(FoundSizeCommands, WorkAlongSuchAnAxisIsRefusedWithAPlaceToCut) {
  put("product.onnx",
      onnx_from_text(17, R"((float[4,2] x) => (y) <float[2,2] w = {1.0, 2.0, 3.0, 4.0}> {
    scores = MatMul(x, w)
    found = NonZero(scores)
    wide = Cast<to = 1>(found)
    tall = Transpose(wide)
    y = MatMul(wide, tall) })")
          .SerializeAsString());
  expect_refusal(3, {"inspect", "product.onnx"},
                 {"MatMul_4", "depends on the data", "--outputs scores"});
  EXPECT_EQ(json({"inspect", "product.onnx", "--outputs", "scores"})["outputs"][0]["name"],
            "scores");
  expect_refusal(2, {"inspect", "product.onnx", "--outputs", "score"}, {"--outputs", "'score'"});
}

using FoundSizesOnAGpu = EmulatorRunner;

TEST_F(FoundSizesOnAGpu, EqualTheReference) {
  build_runner(realized(selecting_graph()), false);
  const ProcessResult result = run_runner();
  EXPECT_EQ(result.status, 0) << result.output << result.errors;
}

using SlowFoundSizes = FoundSizeCommands;

TEST_F(SlowFoundSizes, EqualOnnxRuntimes) {
  if (!has_peers()) GTEST_SKIP() << "it needs tools/setup-python";
  const Graph graph = selecting_graph();
  for (const unsigned rows : kSelections) {
    SCOPED_TRACE(rows);
    expect_close(run_plainly(graph, selection_inputs(rows)),
                 run_in_onnxruntime(at("m.onnx"), selection_inputs(rows)));
  }
}

TEST_F(SlowFoundSizes, EqualTheReferenceOnArm) {
  if (!has_arm_emulator()) GTEST_SKIP() << kNoArmEmulator;
  json({"compile", "m.onnx", "--target", "arm-neon", "--runner", "check"});
  const ProcessResult result = run_on_arm("cortex-a72", {at("check"), "--runs", "1"});
  EXPECT_EQ(result.status, 0) << result.output << result.errors;
}

}  // namespace
}  // namespace quantc::testing
