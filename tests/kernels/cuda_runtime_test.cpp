// What a GPU's library does around its kernels, on the emulator.

#include <dlfcn.h>
#include <sys/mman.h>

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
      {"cudnnBackendExecute:5000", "the emulator's cuDNN failed"}};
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

class CudaInterface : public InFolder {
 protected:
  void load(const Graph& graph) {
    const library::BuiltLibrary library =
        library::build_library(graph, {emulated_cuda(87), library::Toolchain::find("")});
    EXPECT_THAT(library.header, HasSubstr("int model_enqueue("));
    handle_.reset();
    handle_.reset(dlopen(put("libmodel.so", library.binary).c_str(), RTLD_NOW));
    ASSERT_TRUE(handle_);
  }

  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_.get(), name))(arguments...);
  }

  void destroy(void* context) const {
    reinterpret_cast<void (*)(void*)>(dlsym(handle_.get(), "model_destroy"))(context);
  }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_{nullptr, dlclose};
};

TEST_F(CudaInterface, EnqueueGivesWhatRunGives) {
  const Graph graph = mixed_graph();
  load(graph);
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

/// To the emulator, the middle of a page is the first device's memory. A page that cannot be read
/// follows the tensor.
class DeviceBuffer {
 public:
  explicit DeviceBuffer(const Tensor& tensor)
      : type_(tensor.type()),
        bytes_(type_.bytes() + kPage / 2 + kPage),
        pages_(static_cast<char*>(
            mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_EQ(mprotect(pages_ + bytes_ - kPage, kPage, PROT_NONE), 0);
    std::memcpy(data(), tensor.data(), type_.bytes());
  }
  ~DeviceBuffer() { munmap(pages_, bytes_); }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  void* data() const { return pages_ + kPage / 2; }
  Tensor tensor() const {
    Tensor copy(type_);
    std::memcpy(copy.data(), data(), type_.bytes());
    return copy;
  }

 private:
  static constexpr size_t kPage = 4096;

  TensorType type_;
  size_t bytes_;
  char* pages_;
};

/// Its tensors are an odd number of half pages, and take several pieces to copy.
TEST_F(CudaInterface, UsesDeviceBuffersInPlaceAndCopiesOthersInPieces) {
  Net net;
  Value* x = net.input({512, 301});
  Value* y = net.add("Add", {net.add("Slice", {x, net.ints({0}), net.ints({1})}), x});
  for (int i = 0; i < 14; ++i) y = net.add("CumSum", {y, net.constant(Tensor::scalar(int64_t{1}))});
  const Graph graph = realized(net.finish({net.add("Neg", {y})}));
  const Tensors inputs = random_inputs(graph);
  const Tensors expected = run_plainly(graph, inputs);
  for (const bool may_copy : {false, true}) {
    // One copy brings the weights. Any other fails, unless it is allowed.
    setenv("QUANTC_EMULATOR_FAULT", may_copy ? "" : "cudaMemcpyAsync+1:999", 1);
    load(graph);
    void* context = nullptr;
    ASSERT_EQ(call("model_create", nullptr, &context), 0);
    const DeviceBuffer input(inputs[0]);
    const DeviceBuffer output{Tensor(inputs[0].type())};
    const auto enqueue = [&](const void* from, void* to) {
      return call("model_enqueue", context, &from, &to, nullptr);
    };
    EXPECT_EQ(enqueue(input.data(), output.data()), 0);
    expect_identical({output.tensor()}, expected);
    EXPECT_EQ(enqueue(input.data(), input.data()) == 0, may_copy);
    Tensors copied{Tensor(inputs[0].type())};
    const void* from = inputs[0].data();
    void* to = copied[0].data();
    EXPECT_EQ(call("model_run", context, &from, &to) == 0, may_copy);
    if (may_copy) expect_identical({input.tensor(), copied[0]}, {expected[0], expected[0]});
    destroy(context);
  }
}

}  // namespace
}  // namespace quantc::testing
