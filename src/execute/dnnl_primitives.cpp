#include "execute/dnnl_primitives.h"

#include <limits>

#include "ops/shape_rules.h"
#include "ops/window.h"

namespace quantc::execute {
namespace {

using DnnlDims = dnnl::memory::dims;
constexpr auto kFloat = dnnl::memory::data_type::f32;
constexpr auto kInference = dnnl::prop_kind::forward_inference;

struct Geometry {
  DnnlDims kernel;
  DnnlDims strides;
  DnnlDims gaps;  ///< Dilation less one.
  DnnlDims pad_begin;
  DnnlDims pad_end;
};

Geometry geometry_of(const Node& node, const kernels::Window& window) {
  Geometry geometry;
  for (const kernels::WindowAxis* axis : {&window.y, &window.x}) {
    if (axis == &window.y && node.input(0)->rank() == 3) continue;
    geometry.kernel.push_back(axis->kernel);
    geometry.strides.push_back(axis->stride);
    geometry.gaps.push_back(axis->dilation - 1);
    geometry.pad_begin.push_back(axis->pad_begin);
    geometry.pad_end.push_back(axis->pad_end);
  }
  return geometry;
}

Layout any_layout(const Shape& shape) { return {shape, kFloat, dnnl::memory::format_tag::any}; }

Shape grouped_weights_shape(const Node& conv) {
  Shape shape = conv.input(1)->shape();
  const int64_t groups = conv.attributes.integer("group", 1);
  if (groups > 1) {
    shape[0] /= groups;
    shape.insert(shape.begin(), groups);
  }
  return shape;
}

void append_clamp(dnnl::post_ops& tail, ClampBounds clamp) {
  const bool is_relu = clamp.low == 0 && clamp.high == std::numeric_limits<float>::infinity();
  const auto algorithm = is_relu ? dnnl::algorithm::eltwise_relu : dnnl::algorithm::eltwise_clip;
  const float beta = is_relu ? 0 : clamp.high;
#if DNNL_VERSION_MAJOR >= 3
  tail.append_eltwise(algorithm, clamp.low, beta);
#else
  tail.append_eltwise(1.0F, algorithm, clamp.low, beta);
#endif
}

}  // namespace

const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

Layout plain_layout(const Shape& shape) {
  return {shape, kFloat, shape_of(dense_strides(as_dims(shape)))};
}

Layout conv_weights_layout(const Node& conv) { return plain_layout(grouped_weights_shape(conv)); }

dnnl::convolution_forward::primitive_desc describe_conv(const Node& conv, bool add_to_output,
                                                        std::optional<ClampBounds> clamp) {
  dnnl::post_ops tail;
  if (add_to_output) tail.append_sum();
  if (clamp) append_clamp(tail, *clamp);
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(tail);
  const Geometry g = geometry_of(conv, conv_window(conv).at());
  const Layout source = any_layout(conv.input(0)->shape());
  const Layout weights = any_layout(grouped_weights_shape(conv));
  const Layout bias = conv.input(2) != nullptr ? plain_layout(conv.input(2)->shape()) : Layout();
  const Layout result = any_layout(conv.output()->shape());
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
#if DNNL_VERSION_MAJOR >= 3
  return {cpu_engine(), kInference, kDirect, source,      weights,   bias,
          result,       g.strides,  g.gaps,  g.pad_begin, g.pad_end, attributes};
#else
  return {{kInference, kDirect, source, weights, bias, result, g.strides, g.gaps, g.pad_begin,
           g.pad_end},
          attributes,
          cpu_engine()};
#endif
}

std::optional<dnnl::pooling_forward::primitive_desc> describe_pool(const Node& pool,
                                                                   const Layout& source) {
  const kernels::Window window = pool_window(pool).at();
  for (const kernels::WindowAxis& axis : {window.y, window.x}) {
    const bool overhangs = axis.extent(axis.output) > axis.pad_begin + axis.input + axis.pad_end;
    if (overhangs || axis.dilation > 1 || std::max(axis.pad_begin, axis.pad_end) >= axis.kernel)
      return std::nullopt;
  }
  auto algorithm = pool.attributes.flag("count_include_pad")
                       ? dnnl::algorithm::pooling_avg_include_padding
                       : dnnl::algorithm::pooling_avg_exclude_padding;
  if (pool.op == "MaxPool") algorithm = dnnl::algorithm::pooling_max;
  const Geometry g = geometry_of(pool, window);
  const Layout result = any_layout(pool.output()->shape());
  using Description = dnnl::pooling_forward::primitive_desc;
#if DNNL_VERSION_MAJOR >= 3
  return Description(cpu_engine(), kInference, algorithm, source, result, g.strides, g.kernel,
                     g.gaps, g.pad_begin, g.pad_end);
#else
  return Description(
      {kInference, algorithm, source, result, g.strides, g.kernel, g.pad_begin, g.pad_end},
      cpu_engine());
#endif
}

}  // namespace quantc::execute
