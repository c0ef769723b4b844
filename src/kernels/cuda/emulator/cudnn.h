#pragma once

#include <bit>
#include <span>

#include "kernels/common/window.h"
#include "kernels/cuda/emulator/runtime.h"

// The part of cuDNN's graph interface that libraries use: float convolutions, in plain loops.
// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's

namespace QUANTC_KERNELS::cuda {

enum cudnnStatus_t : int { CUDNN_STATUS_SUCCESS = 0, CUDNN_STATUS_NOT_SUPPORTED = 3000 };
enum cudnnDataType_t { CUDNN_DATA_FLOAT };
enum cudnnConvolutionMode_t { CUDNN_CROSS_CORRELATION };
enum cudnnBackendHeurMode_t { CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK };
enum cudnnBackendNumericalNote_t {
  CUDNN_NUMERICAL_NOTE_TENSOR_CORE,
  CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS,
  CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION,
  CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC,
  CUDNN_NUMERICAL_NOTE_TYPE_COUNT,
};
enum cudnnBackendDescriptorType_t {
  CUDNN_BACKEND_TENSOR_DESCRIPTOR,
  CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
  CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
  CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
  CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
  CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
  CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
  CUDNN_BACKEND_ENGINE_DESCRIPTOR,
  CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
  CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
};
/// Those before CUDNN_TYPE_INT64 take four bytes, and the others eight.
enum cudnnBackendAttributeType_t {
  CUDNN_TYPE_DATA_TYPE,
  CUDNN_TYPE_CONVOLUTION_MODE,
  CUDNN_TYPE_HEUR_MODE,
  CUDNN_TYPE_NUMERICAL_NOTE,
  CUDNN_TYPE_FLOAT,
  CUDNN_TYPE_INT64,
  CUDNN_TYPE_HANDLE,
  CUDNN_TYPE_VOID_PTR,
  CUDNN_TYPE_BACKEND_DESCRIPTOR,
};
/// Both directions of a convolution have the same ones here.
enum cudnnBackendAttributeName_t {
  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC =
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
  CUDNN_ATTR_TENSOR_DATA_TYPE,
  CUDNN_ATTR_TENSOR_DIMENSIONS,
  CUDNN_ATTR_TENSOR_STRIDES,
  CUDNN_ATTR_TENSOR_UNIQUE_ID,
  CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT,
  CUDNN_ATTR_CONVOLUTION_COMP_TYPE,
  CUDNN_ATTR_CONVOLUTION_CONV_MODE,
  CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS,
  CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS,
  CUDNN_ATTR_CONVOLUTION_POST_PADDINGS,
  CUDNN_ATTR_CONVOLUTION_DILATIONS,
  CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES,
  CUDNN_ATTR_OPERATIONGRAPH_HANDLE,
  CUDNN_ATTR_OPERATIONGRAPH_OPS,
  CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH,
  CUDNN_ATTR_ENGINEHEUR_MODE,
  CUDNN_ATTR_ENGINEHEUR_RESULTS,
  CUDNN_ATTR_ENGINECFG_ENGINE,
  CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
  CUDNN_ATTR_EXECUTION_PLAN_HANDLE,
  CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
  CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
  CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS,
  CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS,
  CUDNN_ATTR_VARIANT_PACK_WORKSPACE,
};

using cudnnHandle_t = cudaStream_t*;
using cudnnBackendDescriptor_t = void*;

namespace emulator {

/// As they are ranked. A library should take the last.
enum class Engine { kUnsupported, kRoundsOperands, kNondeterministic, kGreedy, kSound, kCount };

inline constexpr int64_t kWorkspaceBytes = 1000;

struct Description {
  cudnnBackendDescriptorType_t type = {};
  bool is_final = false;
  Engine engine = {};
  std::map<cudnnBackendAttributeName_t, std::vector<int64_t>> numbers;
  std::map<cudnnBackendAttributeName_t, std::shared_ptr<const Description>> parts;

  static Description& of(cudnnBackendDescriptor_t handle) {
    return *static_cast<Description*>(handle);
  }
  const Description& part(cudnnBackendAttributeName_t name) const { return *parts.at(name); }
  int number(cudnnBackendAttributeName_t name, size_t index = 0) const {
    return static_cast<int>(numbers.at(name).at(index));
  }
};

/// One of a convolution's tensors, in memory.
struct Planes {
  int n, c, h, w;
  float* data = nullptr;

  static Planes of(const Description& tensor, const Description& pack) {
    const auto extent = [&](size_t i) { return tensor.number(CUDNN_ATTR_TENSOR_DIMENSIONS, i); };
    Planes planes{extent(0), extent(1), extent(2), extent(3)};
    require(tensor.numbers.at(CUDNN_ATTR_TENSOR_STRIDES) ==
                std::vector<int64_t>{planes.count() / planes.n, int64_t{planes.h} * planes.w,
                                     planes.w, 1},
            "the emulator's cuDNN takes only dense planes");
    const std::vector<int64_t>& ids = pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const int64_t address =
        pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)
            .at(std::ranges::find(ids, tensor.number(CUDNN_ATTR_TENSOR_UNIQUE_ID)) - ids.begin());
    require(address % tensor.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) == 0,
            "a tensor is not aligned as cuDNN was told");
    planes.data = std::bit_cast<float*>(address);
    return planes;
  }
  int count() const { return n * c * h * w; }
};

class Convolution {
 public:
  Convolution(const Description& operation, const Description& pack)
      : goes_back_(operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR),
        input_(Planes::of(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X), pack)),
        weights_(Planes::of(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W), pack)),
        output_(Planes::of(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y), pack)),
        y_(axis_of(operation, 0, input_.h, weights_.h, output_.h)),
        x_(axis_of(operation, 1, input_.w, weights_.w, output_.w)) {
    require(input_.n == output_.n && input_.c % weights_.c == 0 && output_.c == weights_.n,
            "cuDNN's descriptors disagree");
    require(std::bit_cast<float>(
                operation.number(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA)) == 1 &&
                operation.number(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA) == 0,
            "the emulator's cuDNN does not blend");
  }

  void run() const {
    const Planes& result = goes_back_ ? input_ : output_;
    std::fill_n(result.data, result.count(), 0.0F);
    const int taps = weights_.h * weights_.w;
    const int group_filters = output_.c / (input_.c / weights_.c);
    for (int out = 0; out < output_.count(); ++out) {
      const int plane = out / (output_.h * output_.w);
      const int filter = plane % output_.c;
      const int first = plane / output_.c * input_.c + filter / group_filters * weights_.c;
      for (int k = 0; k < weights_.c * taps; ++k) {
        const int y = y_.source(out / output_.w % output_.h, k % taps / weights_.w);
        const int x = x_.source(out % output_.w, k % weights_.w);
        if (!y_.inside(y) || !x_.inside(x)) continue;
        float& in = input_.data[((first + k / taps) * input_.h + y) * input_.w + x];
        const float weight = weights_.data[filter * weights_.c * taps + k];
        goes_back_ ? in += output_.data[out] * weight : output_.data[out] += in * weight;
      }
    }
  }

 private:
  static WindowAxis axis_of(const Description& operation, size_t i, int from, int kernel, int to) {
    const Description& window = operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC);
    const WindowAxis axis{from,
                          to,
                          kernel,
                          window.number(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, i),
                          window.number(CUDNN_ATTR_CONVOLUTION_DILATIONS, i),
                          window.number(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, i),
                          window.number(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, i)};
    const int room = from + axis.pad_begin + axis.pad_end - axis.extent(1);
    require(axis.pad_begin >= 0 && room >= 0 && to == room / axis.stride + 1,
            "cuDNN's descriptors disagree");
    return axis;
  }

  bool goes_back_;
  Planes input_;
  Planes weights_;
  Planes output_;
  WindowAxis y_;
  WindowAxis x_;
};

/// Returns how many of `values` it has filled.
inline int64_t answer(const Description& own, cudnnBackendAttributeName_t name, int64_t room,
                      void* values) {
  require(own.is_final && room > 0, "cuDNN is asked too early, or for nothing");
  if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
    *static_cast<int64_t*>(values) = own.engine == Engine::kGreedy ? INT64_MAX : kWorkspaceBytes;
    return 1;
  }
  if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    const bool rounds = own.engine == Engine::kRoundsOperands;
    *static_cast<cudnnBackendNumericalNote_t*>(values) =
        rounds ? CUDNN_NUMERICAL_NOTE_TENSOR_CORE : CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
    return rounds || own.engine == Engine::kNondeterministic ? 1 : 0;
  }
  const bool ranks = name == CUDNN_ATTR_ENGINEHEUR_RESULTS;
  const int64_t count = ranks ? std::min(room, static_cast<int64_t>(Engine::kCount)) : 1;
  for (int64_t i = 0; i < count; ++i) {
    Description& found = Description::of(static_cast<cudnnBackendDescriptor_t*>(values)[i]);
    found = {found.type, true, ranks ? static_cast<Engine>(i) : own.engine, {}, own.parts};
  }
  return count;
}

}  // namespace emulator

inline const char* cudnnGetErrorString(cudnnStatus_t /*status*/) {
  return "the emulator's cuDNN failed";
}

inline cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return emulator::create<cudnnStatus_t>(__func__, handle);
}
inline constexpr auto cudnnDestroy = emulator::destroy<cudnnStatus_t, cudaStream_t>;

inline cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return emulator::call<cudnnStatus_t>(__func__, [&] { *handle = stream; });
}

inline cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                                  cudnnBackendDescriptor_t* descriptor) {
  return emulator::call<cudnnStatus_t>(__func__, [&] {
    *descriptor = emulator::Device::instance().own(new emulator::Description{type});
  });
}

inline cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  return emulator::destroy<cudnnStatus_t>(&emulator::Description::of(descriptor));
}

inline cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                              cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type, int64_t count,
                                              const void* values) {
  emulator::Description& own = emulator::Description::of(descriptor);
  emulator::require(!own.is_final, "a final descriptor is changed");
  return emulator::call<cudnnStatus_t>(__func__, [&] {
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      const auto& part = emulator::Description::of(*static_cast<void* const*>(values));
      emulator::require(part.is_final, "a descriptor is used before it is final");
      own.parts[name] = std::make_shared<const emulator::Description>(part);
      own.engine = part.engine;
      return;
    }
    const size_t bytes = type < CUDNN_TYPE_INT64 ? 4 : 8;
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(&own.numbers[name].emplace_back(), static_cast<const char*>(values) + i * bytes,
                  bytes);
  });
}

inline cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  emulator::Description& own = emulator::Description::of(descriptor);
  if (own.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
    own.is_final = own.engine != emulator::Engine::kUnsupported;
    return own.is_final ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
  }
  return emulator::call<cudnnStatus_t>(__func__, [&] { own.is_final = true; });
}

inline cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                              cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t /*type*/, int64_t room,
                                              int64_t* count, void* values) {
  return emulator::call<cudnnStatus_t>(__func__, [&] {
    *count = emulator::answer(emulator::Description::of(descriptor), name, room, values);
  });
}

inline cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                         cudnnBackendDescriptor_t buffers) {
  const emulator::Description& own = emulator::Description::of(plan);
  const emulator::Description& pack = emulator::Description::of(buffers);
  emulator::require(own.is_final && pack.is_final && own.engine == emulator::Engine::kSound,
                    "cuDNN gets an unsound engine");
  const emulator::Convolution conv(own.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                                       .part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)
                                       .part(CUDNN_ATTR_OPERATIONGRAPH_OPS),
                                   pack);
  auto* workspace = std::bit_cast<void*>(pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_WORKSPACE).at(0));
  return static_cast<cudnnStatus_t>(submit_as(__func__, *handle, [=] {
    std::memset(workspace, emulator::kGarbage, emulator::kWorkspaceBytes);
    conv.run();
  }));
}

}  // namespace QUANTC_KERNELS::cuda

// NOLINTEND(readability-identifier-naming)
