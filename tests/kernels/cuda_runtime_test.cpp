// What a GPU's library does around its kernels, on the emulator.

#include <dlfcn.h>

#include "execute/reference_engine.h"
#include "kernels/runtime/arguments.h"
#include "support/json.h"
#include "testing/emulator_runner.h"

namespace quantc::testing {
namespace {

/// With a float layer, so that cuDNN is called too.
Graph mixed_graph() {
  QdqNet net;
  Value* y = net.conv(net.relu(net.conv(net.input({1, 4, 5, 5}), 16)), 8);
  QuantizationOptions options;
  options.keep_float = {"conv:0"};
  return realized(quantized(net.finish({y}), options));
}

using CudaRuntime = EmulatorRunner;

TEST_F(CudaRuntime, SaysWhyItCannotStart) {
  build_runner(mixed_graph(), false);
  const std::vector<std::pair<std::string, std::string>> faults{
      {"cudaGetDevice:35", "no NVIDIA driver"},
      {"cudaGetDevice:100", "no NVIDIA GPU"},
      {"cudaLaunchKernelEx:209", "--cuda-arch"},
      {"cudaMalloc:2", "GPU has too little free memory"},
      {"cudaMallocHost:2", "out of memory"},
      {"cudaGraphLaunch:719", "the emulator's CUDA failed"},
      {"cudnnConvolutionForward:5000", "the emulator's cuDNN failed"}};
  for (const auto& [fault, message] : faults) {
    const ProcessResult result = run_runner({}, fault);
    EXPECT_EQ(result.status, 1) << fault;
    EXPECT_THAT(result.errors, HasSubstr(message));
  }
  EXPECT_EQ(run_runner({"--device", "1"}).status, 0);
  EXPECT_THAT(run_runner({"--device", "2"}).errors, HasSubstr("none with the number"));

  // Each call fails in turn. The emulator aborts if anything is then left unreleased.
  int failures = 0;
  const auto with_fault = [&](int call) {
    return run_runner({"--runs", "0"}, fmt::format("{}:999", call));
  };
  while (with_fault(failures + 1).status == 1) ++failures;
  // Those that follow are model_destroy's four, which has nobody to tell.
  EXPECT_GT(failures, 50);
  for (int later = 1; later <= 8; ++later) EXPECT_EQ(with_fault(failures + later).status, 0);
}

TEST_F(CudaRuntime, ProfilesEachStep) {
  build_runner(mixed_graph(), false);
  const ProcessResult result = run_runner({"--profile", "--runs", "1", "--json"});
  ASSERT_EQ(result.status, 0) << result.errors;
  const Json profile = Json::parse(result.output)["profile"];
  EXPECT_GT(profile["peak_macs_per_us"], 0);
  EXPECT_EQ(profile["steps"][0]["kernel"], "cudnn_conv");
  EXPECT_EQ(profile["steps"][0]["macs"], 25 * 16 * 4 * 9);
  for (const Json& step : profile["steps"]) EXPECT_GT(step["ns"], 0);
}

TEST_F(CudaRuntime, EnqueueGivesWhatRunGives) {
  const Graph graph = mixed_graph();
  const library::BuiltLibrary library =
      library::build_library(graph, {emulated_cuda(87), library::Toolchain::find("")});
  EXPECT_THAT(library.header, HasSubstr("int model_enqueue("));
  const std::unique_ptr<void, int (*)(void*)> handle(
      dlopen(put("libmodel.so", library.binary).c_str(), RTLD_NOW), dlclose);
  ASSERT_TRUE(handle);
  const auto call = [&](const char* name, auto... arguments) {
    return reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(handle.get(), name))(
        arguments...);
  };
  const auto destroy = reinterpret_cast<void (*)(void*)>(dlsym(handle.get(), "model_destroy"));
  std::array<void*, 3> contexts{};
  for (size_t i = 0; i < contexts.size(); ++i) {
    const kernels::Options options{.device = static_cast<int>(i % 2)};
    ASSERT_EQ(call("model_create", &options, &contexts.at(i)), 0);
  }
  destroy(contexts[0]);  // the third shares its weights
  const Tensors inputs = random_inputs(graph);
  const void* input = inputs[0].data();
  void* const no_stream = nullptr;
  for (void* context : {contexts[1], contexts[2]}) {
    Tensors outputs{Tensor(graph.outputs()[0].value->type)};
    void* output = outputs[0].data();
    EXPECT_EQ(call("model_enqueue", context, &input, &output, no_stream), 0);
    expect_close(outputs, execute::make_reference_engine(graph.clone())->run(inputs), 0.01F);
    Tensors again{Tensor(outputs[0].type())};
    output = again[0].data();
    EXPECT_EQ(call("model_run", context, &input, &output), 0);
    expect_identical(again, outputs);
    output = nullptr;
    EXPECT_EQ(call("model_enqueue", context, &input, &output, no_stream), kernels::kNullArgument);
    destroy(context);
  }
}

}  // namespace
}  // namespace quantc::testing
