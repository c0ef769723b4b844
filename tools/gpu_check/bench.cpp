// Times one case through model_enqueue, in turns with cuDNN's fp16 and int8 convolutions of the
// same shapes. It runs in the case's folder, and prints a row of a table.
//
// cuDNN's times leave out biases, activations, sums and pools, so they are the least that a network
// on it could take.

#include <cstdio>
#include <fstream>
#include <iterator>
#include <string_view>
#include <vector>

#include "interface.h"
#include "kernels/cuda/cudnn_shape.h"

namespace quantc::kernels::cuda {
namespace {

constexpr size_t kWorkspaceBytes = size_t{1} << 30;

void expect_success(int status) {
  if (status != 0) throw std::runtime_error(model_error(status));
}

std::vector<CudnnConvParams> read_layers() {
  std::vector<CudnnConvParams> layers;
  std::ifstream file("layers.txt");
  for (CudnnConvParams p{}; file >> p.window.batch >> p.window.channels >> p.filters >> p.groups;) {
    for (WindowAxis* a : {&p.window.y, &p.window.x})
      file >> a->input >> a->output >> a->kernel >> a->stride >> a->dilation >> a->pad_begin;
    if (p.groups == 1) {  // as cuDNN's tensor-core kernels want them
      p.window.channels = round_up(p.window.channels, p.window.channels < 4 ? 4 : 16);
      p.filters = round_up(p.filters, 16);
    }
    layers.push_back(p);
  }
  return layers;
}

/// All layers in cuDNN, each with the fastest algorithm that it finds.
class Baseline {
 public:
  Baseline(std::vector<CudnnConvParams> layers, cudaStream_t stream)
      : layers_(std::move(layers)), stream_(stream) {
    check(cudnnSetStream(handle_.get(), stream));
    size_t largest = 0;
    for (const CudnnConvParams& p : layers_) {
      const Window& w = p.window;
      const size_t batch = w.batch;
      largest = std::max({largest, batch * w.channels * w.input_pixels(),
                          batch * p.filters * w.output_pixels(),
                          static_cast<size_t>(p.filters) * w.channels * w.taps()});
    }
    // Zeros would draw less power, and so run faster, than real data. These are small fp16 values.
    std::vector<uint8_t> noise(2 * largest);
    for (size_t i = 0; i < noise.size(); ++i) noise[i] = i * 2654435761U >> 13 & 0xAF;
    for (DeviceMemory& tensor : tensors_) {
      tensor = device_memory(noise.size(), stream);
      check(cudaMemcpyAsync(tensor.get(), noise.data(), noise.size(), cudaMemcpyDefault, stream));
    }
    workspace_ = device_memory(kWorkspaceBytes, stream);
    check(cudaStreamSynchronize(stream));
  }

  /// A layer that cuDNN cannot do in int8 runs in fp16, and counts in `refused`.
  Graph graph(bool int8, int& refused) {
    std::vector<Choice> choices;
    for (const CudnnConvParams& p : layers_) {
      auto choice = int8 ? fastest(p, CUDNN_DATA_INT8, CUDNN_DATA_INT32) : std::nullopt;
      if (int8 && !choice) ++refused;
      if (!choice) choice = fastest(p, CUDNN_DATA_HALF, CUDNN_DATA_FLOAT);
      if (!choice) throw std::runtime_error("cuDNN has no fp16 algorithm for a layer");
      choices.push_back(std::move(*choice));
    }
    const auto enqueue = [&] {
      for (const Choice& choice : choices) check(convolve(choice));
    };
    enqueue();
    check(cudaStreamSynchronize(stream_));
    return capture(stream_, enqueue);
  }

 private:
  struct Choice {
    CudnnShape shape;
    cudnnConvolutionFwdAlgo_t algorithm;
  };

  std::optional<Choice> fastest(const CudnnConvParams& p, cudnnDataType_t type,
                                cudnnDataType_t sum_type) {
    CudnnShape s(p, CUDNN_TENSOR_NHWC, type, sum_type, CUDNN_TENSOR_OP_MATH);
    cudnnConvolutionFwdAlgoPerf_t ranking[CUDNN_CONVOLUTION_FWD_ALGO_COUNT];
    int count = 0;
    const cudnnStatus_t status = cudnnFindConvolutionForwardAlgorithmEx(
        handle_.get(), s.input.get(), tensors_[0].get(), s.weights.get(), tensors_[1].get(),
        s.window.get(), s.output.get(), tensors_[2].get(), CUDNN_CONVOLUTION_FWD_ALGO_COUNT, &count,
        ranking, workspace_.get(), kWorkspaceBytes);
    if (status != CUDNN_STATUS_SUCCESS || count == 0 || ranking[0].status != CUDNN_STATUS_SUCCESS)
      return std::nullopt;
    check(cudnnSetConvolutionMathType(s.window.get(), ranking[0].mathType));
    return Choice{std::move(s), ranking[0].algo};
  }

  cudnnStatus_t convolve(const Choice& choice) {
    constexpr float kScale = 1.0F / 1024;
    constexpr float kZero = 0;
    const CudnnShape& s = choice.shape;
    return cudnnConvolutionForward(handle_.get(), &kScale, s.input.get(), tensors_[0].get(),
                                   s.weights.get(), tensors_[1].get(), s.window.get(),
                                   choice.algorithm, workspace_.get(), kWorkspaceBytes, &kZero,
                                   s.output.get(), tensors_[2].get());
  }

  std::vector<CudnnConvParams> layers_;
  cudaStream_t stream_;
  Owned<cudnnHandle_t, cudnnDestroy> handle_ = created<cudnnHandle_t, cudnnDestroy>(cudnnCreate);
  DeviceMemory tensors_[3];
  DeviceMemory workspace_;
};

/// The model on device buffers, with the one check's input in every place of the batch.
class Subject {
 public:
  Subject(size_t batch, cudaStream_t stream) : batch_(batch), stream_(stream) {
    model_context* context = nullptr;
    expect_success(model_create(nullptr, &context));
    context_.reset(context);
    std::ifstream file("quantc-checks.bin", std::ios::binary);
    check_.assign(std::istreambuf_iterator<char>(file), {});
    if (check_.size() * batch != size_t{MODEL_INPUT_0_BYTES} + MODEL_OUTPUT_0_BYTES)
      throw std::runtime_error("quantc-checks.bin is not this model's");
    input_ = device_memory(MODEL_INPUT_0_BYTES, stream);
    output_ = device_memory(MODEL_OUTPUT_0_BYTES, stream);
    const size_t bytes = MODEL_INPUT_0_BYTES / batch;
    for (size_t i = 0; i < batch; ++i)
      check(cudaMemcpyAsync(input_.get() + i * bytes, check_.data(), bytes, cudaMemcpyDefault,
                            stream));
  }

  void enqueue() {
    const void* input = input_.get();
    void* output = output_.get();
    expect_success(model_enqueue(context_.get(), &input, &output, stream_));
  }

  bool equals_reference() const {
    std::string actual(MODEL_OUTPUT_0_BYTES, '\0');
    check(cudaMemcpyAsync(actual.data(), output_.get(), actual.size(), cudaMemcpyDefault, stream_));
    check(cudaStreamSynchronize(stream_));
    std::string expected;
    for (size_t i = 0; i < batch_; ++i) expected += check_.substr(MODEL_INPUT_0_BYTES / batch_);
    return actual == expected;
  }

 private:
  size_t batch_;
  cudaStream_t stream_;
  Owned<model_context*, model_destroy> context_;
  std::string check_;
  DeviceMemory input_;
  DeviceMemory output_;
};

template <class Enqueue>
float milliseconds_of(cudaStream_t stream, Enqueue enqueue) {
  constexpr int kRuns = 10;
  const Event start = new_event(cudaEventDefault);
  const Event end = new_event(cudaEventDefault);
  enqueue();
  check(cudaEventRecord(start.get(), stream));
  for (int i = 0; i < kRuns; ++i) enqueue();
  check(cudaEventRecord(end.get(), stream));
  check(cudaEventSynchronize(end.get()));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
  return milliseconds / kRuns;
}

/// Returns the exit status.
int race(const char* name, int batch) {
  constexpr int kRounds = 15;
  const Stream owner = new_stream();
  cudaStream_t stream = owner.get();
  Subject subject(batch, stream);
  Baseline baseline(read_layers(), stream);
  int refused = 0;
  const Graph graphs[] = {baseline.graph(false, refused), baseline.graph(true, refused)};
  std::vector<float> times[3];
  for (int round = 0; round < kRounds; ++round) {
    times[0].push_back(milliseconds_of(stream, [&] { subject.enqueue(); }));
    for (int i = 0; i < 2; ++i)
      times[i + 1].push_back(
          milliseconds_of(stream, [&] { check(cudaGraphLaunch(graphs[i].get(), stream)); }));
  }
  for (std::vector<float>& own : times) std::sort(own.begin(), own.end());
  const auto median = [&](int i) { return double{times[i][kRounds / 2]}; };
  const bool is_exact =
      std::string_view(model_describe()).find("\"exact\":true") != std::string::npos;
  const bool is_equal = subject.equals_reference();
  std::printf("| %s | %.3f | %.0f | %.3f | %.2fx | %.3f | %.2fx | %d | %s |\n", name, median(0),
              1e3 * batch / median(0), median(1), median(1) / median(0), median(2),
              median(2) / median(0), refused, is_equal ? "equal" : "differ");
  return is_exact && !is_equal ? 4 : 0;
}

}  // namespace
}  // namespace quantc::kernels::cuda

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: bench NAME BATCH");
  return quantc::kernels::cuda::race(argv[1], std::stoi(argv[2]));
} catch (const quantc::kernels::cuda::Failure& failure) {
  std::fprintf(stderr, "error: status %d: %s\n", failure.status, model_error(failure.status));
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
