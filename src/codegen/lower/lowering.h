#pragma once

#include "codegen/convolution.h"
#include "codegen/lower/program.h"
#include "codegen/plan/view.h"
#include "kernels/integer/attention_params.h"
#include "kernels/integer/pointwise.h"
#include "kernels/integer/prologue.h"
#include "ops/strides.h"

namespace quantc::codegen {

class Backend;

/// What the functions that turn a step into kernel calls work on.
class Lowering {
 public:
  Lowering(const Schedule& schedule, const Backend& backend, Program& program);

  const Backend& backend;
  Program& program;
  const std::string& isa;  ///< See Backend::Traits.

  /// A buffer gets its memory when it is first asked for.
  Address address(const Operand& operand);
  Addresses addresses(const std::vector<Operand>& operands);

  /// Of an integer kernel, in the back end's folder.
  template <class Params>
  KernelCall kernel(const std::string& file, CppName name, const Sized<Params>& params,
                    Dim tasks = 1, Dim scratch_bytes = 0) const {
    return {header(file), std::move(name), params, std::move(tasks), std::move(scratch_bytes)};
  }
  /// Calls it on the step's operands.
  void add(const Step& step, KernelCall call, Dim macs = 0);

  /// Of 16-bit rows along `axis`: their lower and their upper bytes, each with no gaps. The first
  /// to ask adds the call that splits them.
  std::array<Address, 2> byte_planes(const Operand& operand, size_t axis);

  /// The kernels' Output that stores the node's result.
  CppName output_type(const Node& node) const;

 private:
  std::string header(const std::string& file) const;

  const Schedule& schedule_;
  Addresses buffers_;
  std::map<std::pair<const Value*, size_t>, std::array<Address, 2>> byte_planes_;
};

/// What a back end makes a layer's call of.
struct LayerJob {
  const Convolution& conv;
  const target::LayerKernel& kernel;
  Sized<kernels::PrologueParams> prologue;
  Sized<kernels::EpilogueParams> epilogue;

  const Dim& input_stride() const {
    return kernel.takes_words ? conv.word_stride : conv.input_stride;
  }
  std::string_view input_type() const { return kernel.takes_words ? "uint16_t" : "uint8_t"; }
};

/// A layer's kernel, with the weights packed for it.
struct LayerCall {
  KernelCall call;
  Address weights;
  /// The per-channel terms come in runs of `run` channels, each padded to `padded_run`.
  int run;
  int padded_run;
};

// One for each kind of step that the back ends have in common.
void lower_copy(Lowering& to, const Step& step);
void lower_layer(Lowering& to, const Step& step);
void lower_image(Lowering& to, const Step& step);
void lower_pixel_table(Lowering& to, const Step& step);
void lower_float_norm(Lowering& to, const Step& step);
void lower_combine(Lowering& to, const Step& step);
void lower_affine(Lowering& to, const Step& step);
void lower_table(Lowering& to, const Step& step);
void lower_quantize(Lowering& to, const Step& step);
void lower_max_pool(Lowering& to, const Step& step);
void lower_average_pool(Lowering& to, const Step& step);
void lower_nearest(Lowering& to, const Step& step);
void lower_interpolation(Lowering& to, const Step& step);
void lower_softmax(Lowering& to, const Step& step);
void lower_softmax_across(Lowering& to, const Step& step);
void lower_layer_norm(Lowering& to, const Step& step);
void lower_pointwise(Lowering& to, const Step& step);
/// Of a DynamicQuantizeLinear.
void lower_dynamic_range(Lowering& to, const Step& step);

/// From one of a product's matrices to the next, broadcast.
SizedStrides batch_strides(const Node& product, const Operand& matrices);
/// As one band. An absent operand has no strides.
Sized<kernels::IntMatMulParams> product_params(const Node& node, const Operand& left,
                                               const Operand& right, const Operand& output);
inline Dim matrix_count(const Node& product) {
  const Dims dims = dims_of(product.output());
  return product_of(std::span(dims).first(dims.size() - 2));
}

struct AttentionCall {
  CppName kernel;
  Sized<kernels::AttentionParams> params;
  Dim macs;

  static AttentionCall of(const Lowering& to, const Step& step);
};

/// Of a softmax or LayerNorm along `axis`, less the strides.
Sized<kernels::NormalizeParams> normalize_params(const Node& node, size_t axis);
kernels::OutputParams output_params(const Node& node);

template <class Walk>
struct WalkDimsOf {
  Sized<Walk> walk;
  Dim columns;
  Dim blocks;
};
using WalkDims = WalkDimsOf<kernels::Walk>;

/// Through an output and its inputs, all of one `shape`. The columns are the axis along which the
/// `leader`'s strides are least.
template <class Walk = kernels::Walk>
WalkDimsOf<Walk> make_walk(const Dims& shape, std::vector<Dims> strides, size_t leader);

/// The type in which the integer kernels hold a value.
inline std::string_view stored_type(const Value* value) {
  return info(is_8bit(value->dtype()) ? DType::kU8 : value->dtype()).cpp;
}

/// A zero point as the integer kernels hold it.
inline int stored_zero_point(DType dtype, int64_t zero_point) {
  return static_cast<int>(dtype == DType::kS8 ? zero_point + 128 : zero_point);
}

/// Those of a node's two inputs, the one that is `first` first.
std::array<int, 2> stored_zero_points(const Node& node, size_t first = 0);

/// Float constants for each channel, followed by `absent`, so that a whole vector can be read.
std::vector<float> padded_terms(const Value* terms, size_t count, float absent = 0);

/// For a kernel that takes a vector of elements at a time.
inline Dim vector_tasks(const Dim& elements, const Dim& pieces) {
  return task_count(elements / 2, pieces);
}

}  // namespace quantc::codegen
