#include "execute/float_engine.h"

#include <cstring>
#include <unordered_set>

#include "execute/dnnl_primitives.h"
#include "execute/fast_matmul.h"
#include "execute/memory_plan.h"
#include "ops/layer.h"
#include "ops/matmul.h"
#include "ops/operator.h"
#include "passes/flatten_volumes.h"
#include "passes/fold_constant.h"
#include "support/progress.h"

namespace quantc::execute {
namespace {

using Buffer = MemoryPlan::Buffer;

struct Placed {
  Buffer buffer;
  Layout layout;
};

/// Tensors stay in the layouts that oneDNN chooses, and are reordered only for a reader that
/// needs them plain.
class FloatEngine final : public Engine {
 public:
  FloatEngine(Graph graph, Observers observers)
      : graph_(std::move(graph)), observers_(std::move(observers)) {
    passes::flatten_volumes(graph_);
    passes::fold_constant(graph_, passes::Dequantize::kFold);
    for (const Port& port : graph_.inputs()) inputs_.push_back(new_plain(port.value));
    for (const Port& port : graph_.inputs()) observe(port.value);
    for (const Node& node : graph_.nodes()) {
      if (!fused_.contains(&node)) add_node(node);
      for (const Value* output : node.outputs()) observe(output);
    }
    for (const Port& port : graph_.outputs())
      plan_.keep_to_end(outputs_.emplace_back(plain(port.value)));
    plan_.allocate();
  }

  Tensors run(const Tensors& inputs) override {
    for (size_t i = 0; i < inputs_.size(); ++i)
      std::memcpy(plan_.address(inputs_[i]), inputs.at(i).data(), inputs[i].bytes().size());
    plan_.run();
    ProgressBar::keep_moving();
    Tensors outputs;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const TensorType& type = graph_.outputs()[i].value->type;
      outputs.emplace_back(
          type,
          std::string_view(static_cast<const char*>(plan_.address(outputs_[i])), type.bytes()));
    }
    return at_found_sizes(graph_, std::move(outputs));
  }

 private:
  struct Argument {
    int role;
    Placed placed;
  };

  void add_node(const Node& node) {
    const bool is_float = node.output()->dtype() == DType::kF32 &&
                          node.output()->type.count() > 0 && node.input(0)->type.count() > 0;
    if (operator_of(node).is_view) {
      plain_[node.output()] = plain(node.input(0));
    } else if (is_float && node.op == "Conv" && node.input(1)->constant() != nullptr) {
      add_conv(node);
    } else if (is_float && (node.op == "Gemm" || node.op == "MatMul")) {
      add_matmul(node);
    } else if (!is_float || !try_add_pool(node)) {
      add_portable(node);
    }
  }

  void add_portable(const Node& node) {
    std::vector<Buffer> buffers;
    const size_t input_count = kernel_input_count(node);
    for (size_t i = 0; i < input_count; ++i) buffers.push_back(plain(node.input(i)));
    for (const Value* output : node.outputs()) buffers.push_back(new_plain(output));
    plan_.add_step(
        buffers, [call = fitted(operator_of(node).kernel(node)), subject = describe(node),
                  inputs = static_cast<ptrdiff_t>(input_count)](const std::vector<void*>& at) {
          concerning(subject, [&] {
            run_kernel(call, {at.begin(), at.begin() + inputs}, {at.begin() + inputs, at.end()});
          });
        });
  }

  void add_matmul(const Node& node) {
    plan_.add_step({plain(node.input(0)), plain(node.input(1)), plain(node.input(2)),
                    new_plain(node.output())},
                   [params = matmul_params(node).known](const std::vector<void*>& at) {
                     const auto floats = [&](size_t i) { return static_cast<float*>(at[i]); };
                     fast_matmul(params, floats(0), floats(1), floats(2), floats(3));
                   });
  }

  bool try_add_pool(const Node& node) {
    if (node.op != "MaxPool" && node.op != "AveragePool" && node.op != "GlobalAveragePool")
      return false;
    const Placed source = as_stored(node.input(0));
    const auto pool = describe_pool(node, source.layout);
    if (!pool) return false;
    const Placed result = blocked_[node.output()] = allocate(pool->dst_desc());
    add_primitive(dnnl::primitive(*pool), {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, result}});
    return true;
  }

  /// The node that alone reads `value`, if nobody needs to see the value itself.
  const Node* fusable_user(const Value* value) const {
    return observers_.contains(value->name()) ? nullptr : value->only_user();
  }

  void add_conv(const Node& node) {
    const Value* result = node.output();
    const Value* addend = nullptr;
    if (const Node* add = fusable_user(result); add != nullptr && add->op == "Add") {
      const Value* other = other_input(*add, result);
      if (other->shape() == result->shape() &&
          (plain_.contains(other) || blocked_.contains(other))) {
        addend = other;
        result = fuse(*add);
      }
    }
    const Node* next = fusable_user(result);
    const auto clamp = next != nullptr ? clamp_bounds(*next) : std::nullopt;
    if (clamp) result = fuse(*next);

    const auto conv = describe_conv(node, addend != nullptr, clamp);
    std::vector<Argument> arguments{{DNNL_ARG_SRC, in_layout(node.input(0), conv.src_desc())},
                                    {DNNL_ARG_WEIGHTS, pack_weights(node, conv.weights_desc())}};
    if (const Value* bias = node.input(2)) arguments.push_back({DNNL_ARG_BIAS, as_stored(bias)});
    const Placed target =
        addend != nullptr ? reorder(as_stored(addend), conv.dst_desc()) : allocate(conv.dst_desc());
    arguments.push_back({DNNL_ARG_DST, target});
    add_primitive(dnnl::primitive(conv), arguments);
    blocked_[result] = target;
  }

  const Value* fuse(const Node& node) {
    fused_.insert(&node);
    return node.output();
  }

  Placed pack_weights(const Node& conv, const Layout& layout) {
    dnnl::memory source(conv_weights_layout(conv), cpu_engine(),
                        plan_.address(plain(conv.input(1))));
    dnnl::memory& packed = packed_weights_.emplace_back(layout, cpu_engine());
    dnnl::reorder(source, packed).execute(stream_, source, packed);
    stream_.wait();
    return {plan_.add_fixed(packed.get_data_handle()), layout};
  }

  void add_primitive(const dnnl::primitive& primitive, const std::vector<Argument>& arguments) {
    std::vector<Buffer> buffers(arguments.size());
    std::ranges::transform(arguments, buffers.begin(),
                           [](const Argument& argument) { return argument.placed.buffer; });
    plan_.add_step(buffers, [this, primitive, arguments,
                             bound = std::unordered_map<int, dnnl::memory>()](
                                const std::vector<void*>& at) mutable {
      for (size_t i = bound.size(); i < arguments.size(); ++i) {  // on the first run
        bound[arguments[i].role] = dnnl::memory(arguments[i].placed.layout, cpu_engine(), at[i]);
      }
      primitive.execute(stream_, bound);
      stream_.wait();
    });
  }

  Placed allocate(const Layout& layout) { return {plan_.add_buffer(layout.get_size()), layout}; }

  Placed reorder(const Placed& source, const Layout& layout) {
    Placed copy = allocate(layout);
    add_primitive(dnnl::reorder(dnnl::reorder::primitive_desc(cpu_engine(), source.layout,
                                                              cpu_engine(), layout)),
                  {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, copy}});
    return copy;
  }

  Placed as_stored(const Value* value) {
    const auto found = blocked_.find(value);
    return found != blocked_.end() ? found->second
                                   : Placed{plain(value), plain_layout(value->shape())};
  }

  Placed in_layout(const Value* value, const Layout& layout) {
    const Placed stored = as_stored(value);
    return stored.layout == layout ? stored : reorder(stored, layout);
  }

  Buffer new_plain(const Value* value) {
    return plain_[value] = plan_.add_buffer(value->type.bytes());
  }

  Buffer plain(const Value* value) {
    if (value == nullptr) return plan_.add_fixed(nullptr);
    if (value->constant() != nullptr) return plan_.add_fixed(value->constant()->data());
    if (!plain_.contains(value)) {
      const Placed& stored = blocked_.at(value);
      const Layout layout = plain_layout(value->shape());
      plain_[value] = (stored.layout == layout ? stored : reorder(stored, layout)).buffer;
    }
    return plain_[value];
  }

  void observe(const Value* value) {
    const auto found = observers_.find(value->name());
    if (found == observers_.end()) return;
    plan_.add_step({plain(value)},
                   [&observer = found->second, count = static_cast<size_t>(value->type.count())](
                       const std::vector<void*>& at) {
                     observer({static_cast<const float*>(at[0]), count});
                   });
  }

  Graph graph_;
  Observers observers_;
  dnnl::stream stream_{cpu_engine()};
  MemoryPlan plan_;
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
  std::vector<dnnl::memory> packed_weights_;
  std::unordered_map<const Value*, Buffer> plain_;
  std::unordered_map<const Value*, Placed> blocked_;
  std::unordered_set<const Node*> fused_;
};

}  // namespace

std::unique_ptr<Engine> make_float_engine(Graph graph, Observers observers) {
  return std::make_unique<FloatEngine>(std::move(graph), std::move(observers));
}

}  // namespace quantc::execute
