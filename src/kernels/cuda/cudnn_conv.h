#pragma once

#ifdef QUANTC_CUDA_EMULATOR
#include "kernels/cuda/emulator/cudnn.h"
#else
#include <cudnn.h>
#endif

#include <array>
#include <span>
#include <vector>

#include "kernels/cuda/api.h"
#include "kernels/cuda/float_conv_params.h"

// A convolution through cuDNN's graph interface.

namespace QUANTC_KERNELS::cuda {

inline void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw Failure(kFirstCudnnStatus + static_cast<int>(status));
}

inline const char* cudnn_text(int status) {
  return cudnnGetErrorString(static_cast<cudnnStatus_t>(status));
}

inline Owned<cudnnHandle_t, cudnnDestroy> new_cudnn_handle() {
  cudnnHandle_t handle = nullptr;
  check(cudnnCreate(&handle));
  return Owned<cudnnHandle_t, cudnnDestroy>(handle);
}

class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t created = nullptr;
    check(cudnnBackendCreateDescriptor(type, &created));
    owner_.reset(created, Release<cudnnBackendDestroyDescriptor>());
  }

  template <class T, size_t Count>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                  std::array<T, Count> values) {
    check(cudnnBackendSetAttribute(get(), name, type, Count, values.data()));
    return *this;
  }
  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
    return set(name, type, std::array{value});
  }
  template <size_t Count>
  Descriptor& set(cudnnBackendAttributeName_t name, const int64_t (&numbers)[Count]) {
    return set(name, CUDNN_TYPE_INT64, std::to_array(numbers));
  }
  Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& part) {
    keep(part);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.get());
  }

  Descriptor& finalized() {
    check(cudnnBackendFinalize(get()));
    return *this;
  }

  /// Returns how many values it has, up to their room.
  template <class T>
  size_t read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
              std::span<T> values) const {
    int64_t count = 0;
    check(cudnnBackendGetAttribute(get(), name, type, std::ssize(values), &count, values.data()));
    return std::min<size_t>(count, values.size());
  }

  /// cuDNN fills descriptors that its caller has made.
  std::vector<Descriptor> parts(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                size_t most) const {
    std::vector<Descriptor> found;
    std::vector<cudnnBackendDescriptor_t> handles;
    while (found.size() < most) handles.push_back(found.emplace_back(type).get());
    const size_t count = read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::span(handles));
    found.erase(found.begin() + static_cast<ptrdiff_t>(count), found.end());
    for (Descriptor& one : found) one.keep(*this);
    return found;
  }

  cudnnBackendDescriptor_t get() const { return owner_.get(); }

 private:
  void keep(const Descriptor& part) {
    parts_.push_back(part.owner_);
    parts_.insert(parts_.end(), part.parts_.begin(), part.parts_.end());
  }

  std::vector<std::shared_ptr<void>> parts_;  ///< They outlive it.
  std::shared_ptr<void> owner_;
};

struct CudnnFormat {
  cudnnDataType_t type;
  cudnnDataType_t sum_type;
  bool is_channels_last;
  int64_t alignment;  ///< Of all three tensors.
  float scale = 1;    ///< Of the result.
};

/// The identifiers of the tensor that is read, the weights, and the one that is written.
inline constexpr std::array<int64_t, 3> kCudnnTensors{1, 2, 3};

inline Descriptor convolution_of(const CudnnConvParams& p, const CudnnFormat& format) {
  const auto tensor = [&](int64_t id, int64_t n, int64_t c, int64_t h, int64_t w) {
    const int64_t planes[] = {c * h * w, h * w, w, 1};
    const int64_t pixels[] = {c * h * w, 1, w * c, c};
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, format.type)
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {n, c, h, w})
        .set(CUDNN_ATTR_TENSOR_STRIDES, format.is_channels_last ? pixels : planes)
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {format.alignment})
        .finalized();
  };
  const Window& w = p.window;
  const bool goes_back = p.is_transposed != 0;
  const Descriptor input =
      tensor(kCudnnTensors[goes_back ? 2 : 0], w.batch, w.channels, w.y.input, w.x.input);
  // The groups follow from the weights' channels.
  const Descriptor weights =
      tensor(kCudnnTensors[1], p.filters, w.channels / p.groups, w.y.kernel, w.x.kernel);
  const Descriptor output =
      tensor(kCudnnTensors[goes_back ? 0 : 2], w.batch, p.filters, w.y.output, w.x.output);
  const Descriptor window =
      Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
          .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, format.sum_type)
          .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
               CUDNN_CROSS_CORRELATION)
          .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
          .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {w.y.pad_begin, w.x.pad_begin})
          .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {w.y.pad_begin, w.x.pad_begin})
          .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {w.y.dilation, w.x.dilation})
          .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {w.y.stride, w.x.stride})
          .finalized();
  if (goes_back) {
    return Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, input)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, weights)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, output)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, window)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_TYPE_FLOAT, format.scale)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, CUDNN_TYPE_FLOAT, 0.0F)
        .finalized();
  }
  return Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, input)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, weights)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, output)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, window)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, format.scale)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
      .finalized();
}

/// One way to run a convolution.
struct CudnnPlan {
  Descriptor plan;
  int64_t workspace_bytes;

  void enqueue(cudnnHandle_t handle, std::array<const void*, 3> tensors, void* workspace) const {
    const Descriptor buffers =
        Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
            .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, kCudnnTensors)
            .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, tensors)
            .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
            .finalized();
    check(cudnnBackendExecute(handle, plan.get(), buffers.get()));
  }
};

/// Whether a status says only that cuDNN lacks a kernel for this.
inline bool is_unsupported(cudnnStatus_t status) {
  return status / 1000 == CUDNN_STATUS_NOT_SUPPORTED / 1000;
}

inline bool has_any(const Descriptor& configuration,
                    std::span<const cudnnBackendNumericalNote_t> notes) {
  std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> own{};
  const size_t count =
      configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)
          .at(0)
          .read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                std::span<cudnnBackendNumericalNote_t>(own));
  const auto given = std::span(own).first(count);
  return std::ranges::find_first_of(given, notes) != given.end();
}

/// The first `wanted` of cuDNN's ranking that have none of the `shunned` notes.
inline std::vector<CudnnPlan> ranked_plans(cudnnHandle_t handle, const Descriptor& operation,
                                           std::span<const cudnnBackendNumericalNote_t> shunned,
                                           int64_t most_workspace_bytes, size_t wanted) {
  constexpr size_t kMostEngines = 64;
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
      .finalized();
  std::vector<CudnnPlan> plans;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor ranking(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    ranking.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    const cudnnStatus_t ranked = cudnnBackendFinalize(ranking.get());
    if (is_unsupported(ranked)) continue;
    check(ranked);
    for (const Descriptor& configuration : ranking.parts(
             CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, kMostEngines)) {
      if (has_any(configuration, shunned)) continue;
      CudnnPlan one{Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), 0};
      one.plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
          .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      // An engine may fail in any way, as when its kernel cannot be compiled here.
      if (cudnnBackendFinalize(one.plan.get()) != CUDNN_STATUS_SUCCESS) continue;
      one.plan.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                    std::span(&one.workspace_bytes, 1));
      if (one.workspace_bytes <= most_workspace_bytes) plans.push_back(std::move(one));
      if (plans.size() == wanted) return plans;
    }
  }
  return plans;
}

}  // namespace QUANTC_KERNELS::cuda
