#include "target/target.h"
#include "testing/environment.h"
#include "testing/fidelity.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

QuantizationOptions dynamically(const std::string& weights = "") {
  QuantizationOptions options;
  options.dynamic = true;
  options.weights = weights;
  return options;
}

TEST(Dynamic, ALinearLayerFollowsItsInputsRangeAndMatchesTheFile) {
  for (const char* weights : {"per-tensor", "per-channel"}) {
    Net net;
    Value* deep = net.add("MatMul", {net.input({3, 5, 16}), net.random({16, 32})});
    const Graph graph = net.finish({net.dense(net.input({kUnknown, 16}), 32),
                                    net.relu(net.add("Add", {deep, net.random({32})}))});
    const Graph file = through_a_file(quantized(graph, dynamically(weights)));
    const Graph int8 = realized(file);
    EXPECT_THAT(ops_of(int8), ElementsAre("DynamicQuantizeLinear", "DynamicQuantizeLinear",
                                          "quantc.IntDense", "quantc.IntDense"));
    for (const float size : {0.0F, 1.0F, 1e4F}) {
      Tensors inputs = random_inputs(graph);
      for (Tensor& input : inputs)
        std::ranges::for_each(input.mutable_values<float>(), [=](float& value) { value *= size; });
      expect_close(run_plainly(int8, inputs), run_plainly(file, inputs), 1e-6F);
      EXPECT_GT(worst_db(file, graph, inputs), 40);
    }
    expect_native_equals_reference(int8, target::find_target("host"));
  }
}

TEST(Dynamic, LayersShareOneQuantizerAndConvolutionsStayFloat) {
  Net net;
  Value* features = net.add("Flatten", {net.conv(net.input({1, 2, 3, 3}), 4)});
  const Graph graph = net.finish({net.dense(features, 3), net.dense(features, 5)});
  EXPECT_THAT(ops_of(realized(quantized(graph, dynamically()))),
              ElementsAre("Conv", "Flatten", "DynamicQuantizeLinear", "quantc.IntDense",
                          "quantc.IntDense"));
  EXPECT_GT(fidelity_db(graph, dynamically()), 35);
}

}  // namespace
}  // namespace quantc::testing
