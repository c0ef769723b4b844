#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <vector>

#include "kernels/cuda/cudnn_conv.h"
#include "kernels/cuda/profile.h"

namespace quantc::kernels::cuda {

inline std::vector<CudnnConvParams> read_layers(const std::filesystem::path& folder) {
  std::vector<CudnnConvParams> layers;
  std::ifstream file(folder / "layers.txt");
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

/// A model's layers in cuDNN, each with the fastest algorithm that it finds. Biases, activations,
/// sums and pools are left out, so this is the least that a network on cuDNN could take.
class CudnnLayers {
 public:
  CudnnLayers(std::vector<CudnnConvParams> layers, cudaStream_t stream)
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

  /// A layer that cuDNN cannot do in int8 runs in fp16.
  Graph graph(bool int8) {
    std::vector<const CudnnPlan*> choices;
    for (const CudnnConvParams& p : layers_) {
      const CudnnPlan* choice = int8 ? fastest(p, true) : nullptr;
      if (choice == nullptr) choice = fastest(p, false);
      if (choice == nullptr) throw std::runtime_error("cuDNN has no fp16 algorithm for a layer");
      choices.push_back(choice);
    }
    const auto enqueue = [&] {
      for (const CudnnPlan* choice : choices) convolve(*choice);
    };
    enqueue();
    check(cudaStreamSynchronize(stream_));
    return capture(stream_, enqueue);
  }

 private:
  static constexpr size_t kWorkspaceBytes = size_t{1} << 30;

  /// Layers of one shape share a search.
  const CudnnPlan* fastest(const CudnnConvParams& p, bool int8) {
    const auto [entry, is_new] =
        searched_.try_emplace({std::string(reinterpret_cast<const char*>(&p), sizeof p), int8});
    if (is_new) entry->second = search(p, int8);
    return entry->second ? &*entry->second : nullptr;
  }

  std::optional<CudnnPlan> search(const CudnnConvParams& p, bool int8) {
    constexpr size_t kCandidates = 12;
    constexpr int kRuns = 3;
    const CudnnFormat format{int8 ? CUDNN_DATA_INT8 : CUDNN_DATA_HALF,
                             int8 ? CUDNN_DATA_INT32 : CUDNN_DATA_FLOAT, true, 16, 1.0F / 1024};
    std::optional<CudnnPlan> best;
    int64_t least = INT64_MAX;
    try {
      for (const CudnnPlan& plan : ranked_plans(handle_.get(), convolution_of(p, format), {},
                                                kWorkspaceBytes, kCandidates)) {
        convolve(plan);  // this loads its kernel
        const int64_t time = median_time(stream_, kRuns, [&] { convolve(plan); });
        if (time >= least) continue;
        least = time;
        best = plan;
      }
    } catch (const Failure& failure) {
      if (failure.status < kFirstCudnnStatus) throw;
    }
    return best;
  }

  void convolve(const CudnnPlan& plan) {
    plan.enqueue(handle_.get(), {tensors_[0].get(), tensors_[1].get(), tensors_[2].get()},
                 workspace_.get());
  }

  std::vector<CudnnConvParams> layers_;
  cudaStream_t stream_;
  Owned<cudnnHandle_t, cudnnDestroy> handle_ = new_cudnn_handle();
  DeviceMemory tensors_[3];
  DeviceMemory workspace_;
  std::map<std::pair<std::string, bool>, std::optional<CudnnPlan>> searched_;
};

}  // namespace quantc::kernels::cuda
