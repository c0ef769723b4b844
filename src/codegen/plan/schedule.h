#pragma once

#include <optional>

#include "ir/graph.h"
#include "target/layer_kernel.h"

// All that is decided between the int8 graph and its parameters: what is fused, where each tensor
// lies, and which kernel runs each layer. None of it changes a bit of the result.

namespace quantc::codegen {

struct Buffer {
  Dim bytes;
  const Tensor* constant = nullptr;
  bool is_callers =
      false;  ///< An input or output of the model that is used where the caller has it.
};

/// Where a tensor's elements lie. Transposes, slices and most reshapes only change the view.
struct View {
  size_t buffer = 0;
  Dim origin = 0;  ///< In elements, as are the strides.
  Dims strides = {};
  bool shifted = false;  ///< Holds int8 values plus 128, as the integer kernels do.

  bool operator==(const View&) const = default;
};

struct Operand {
  const Value* value = nullptr;  ///< Null for an optional one that is absent.
  Dims shape = {};               ///< The value's, unless it is broadcast or a part of it.
  View view = {};

  /// Of a matrix whose rows run along `axis`: for axis 1, from pixel to pixel. 0 if it is absent.
  Dim row_stride(size_t axis) const;
};

/// Operands are the node's own, in order, unless others are named.
enum class StepKind {
  kCopy,   ///< From one view of a value to another. It has no node.
  kLayer,  ///< See LayerOperand.
  kMatMul,
  kAttention,  ///< Queries, keys, values and the masks.
  kImage,      ///< The three planes alone.
  kPixels,     ///< Likewise the pixels, for a table.
  kFloatNorm,  ///< The data and what is added to it; the quantized result, and those of the sum and
               ///< the float result that there are.
  kCombine,    ///< The larger one first.
  kAffine,
  kTable,
  kRounding,
  kMaxPool,
  kAveragePool,
  kNearest,
  kInterpolation,
  kSoftmax,
  kSoftmaxAcross,  ///< Along an axis whose elements do not adjoin.
  kPointwise,      ///< See PointwiseChain.
  kLayerNorm,
  kPortable,  ///< Any other operator, on dense tensors.
};

/// A layer's weights and terms are no operands, since its kernel packs them.
enum LayerOperand { kLayerData, kLayerResidual, kLayerGate, kLayerZeroPoint, kLayerScale };

struct KernelChoice {
  target::LayerKernel kernel;
  std::string shape;  ///< Layers with the same text have the same candidates.
  std::vector<std::string> candidates;
};

struct Step {
  StepKind kind;
  std::vector<const Node*> nodes;  ///< In the graph's order.
  std::vector<Operand> inputs = {};
  std::vector<Operand> outputs = {};
  std::optional<KernelChoice> choice = {};  ///< Only a layer has one.
  /// The outputs of a transposed convolution that lie a stride apart all meet the same taps, so
  /// they are an ordinary convolution's, and a step of their own. This is the first one's row and
  /// column.
  std::array<int, 2> phase = {};

  const Node& node() const { return *nodes.back(); }
  const std::string& name() const;
};

/// It points into its graph.
struct Schedule {
  const OpenAxes& open;
  std::vector<Buffer> buffers = {};
  std::vector<Operand> inputs = {};
  std::vector<Step> steps = {};
  std::vector<Operand> outputs = {};
  std::vector<BoundedOutput> bounded = {};  ///< As the graph has them.
  /// So many of the first steps depend on the shapes alone, and run only when those change.
  size_t shape_steps = 0;
  /// So many of those depend only on the first open axis, which is usually the batch.
  size_t batch_steps = 0;

  /// For reading; it may change between releases.
  std::string text() const;
};

/// That it runs every node of `graph` once, reads nothing before it is written, and keeps within
/// its buffers at the usual shape. Anything else is an internal error.
void verify(const Schedule& schedule, const Graph& graph);

}  // namespace quantc::codegen
