#include "testing/random_graph.h"

#include <array>

namespace quantc::testing {
namespace {

class Grower {
 public:
  Grower(Net& net, bool for_any_size) : net_(net), for_any_size_(for_any_size) {}

  Values grow(const Blocks& blocks) && {
    constexpr std::array kBlocks{
        &Grower::conv,          &Grower::conv,       &Grower::conv,       &Grower::transposed_conv,
        &Grower::activation,    &Grower::activation, &Grower::batch_norm, &Grower::residual,
        &Grower::join,          &Grower::pool,       &Grower::excite,     &Grower::resize,
        &Grower::channels_last, &Grower::attention,  &Grower::shuffle};
    random_.seed(blocks.empty() ? 0 : blocks[0]);
    seen_ = {net_.input({pick(1, 2), pick(1, 5), pick(5, 12), pick(5, 12)})};
    Values outputs;
    for (const uint32_t seed : blocks) {
      random_.seed(seed);
      seen_.push_back((this->*kBlocks.at(pick(0, kBlocks.size() - 1)))(seen_.back()));
      if (pick(0, 15) == 0) outputs.push_back(seen_.back());
    }
    outputs.push_back(net_.conv(seen_.back(), 3, 1));
    return outputs;
  }

 private:
  int64_t pick(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  Ints pair(int64_t low, int64_t high) { return {pick(low, high), pick(low, high)}; }
  static int64_t depth(const Value* x) { return x->shape()[1]; }
  static bool is_small(const Value* x) { return std::min(x->shape()[2], x->shape()[3]) < 5; }
  Value* transpose(Value* x, const Ints& order) {
    return net_.add("Transpose", {x}, {{"perm", order}});
  }

  /// An earlier value whose shape is x's, or differs only in its channels.
  Value* earlier(Value* x, bool same_depth) {
    Values found;
    for (Value* value : seen_) {
      Shape shape = value->shape();
      if (!same_depth) shape[1] = depth(x);
      if (shape == x->shape()) found.push_back(value);
    }
    return found.at(pick(0, std::ssize(found) - 1));
  }

  Value* conv(Value* x) {
    if (is_small(x)) return net_.conv(x, pick(1, 19), 1);
    if (pick(0, 3) == 0)
      x = net_.add("Pad",
                   {x, net_.ints({0, 0, pick(0, 1), pick(0, 2), 0, 0, pick(0, 2), pick(0, 1)})});
    const int64_t groups = pick(0, 2) == 0 ? depth(x) : 1;
    return net_.conv(x, groups == 1 ? pick(1, 19) : groups, pick(1, 3),
                     {{"group", groups},
                      {"strides", pair(1, 2)},
                      {"dilations", pair(1, 2)},
                      {"pads", Ints{pick(0, 2), pick(0, 2), pick(0, 2), pick(0, 2)}}});
  }

  Value* transposed_conv(Value* x) {
    if (x->type.count() > 3000) return pool(x);
    const int64_t groups = depth(x) % 2 == 0 ? pick(1, 2) : 1;
    const int64_t filters = pick(1, 5);
    return net_.add(
        "ConvTranspose",
        {x, net_.random({depth(x), filters, pick(2, 3), pick(2, 3)}, -0.4F, 0.4F),
         net_.random({groups * filters})},
        {{"group", groups}, {"strides", pair(1, 2)}, {"pads", Ints{pick(0, 1), 0, 0, pick(0, 1)}}});
  }

  Value* activation(Value* x) {
    const int64_t kind = pick(0, 8);
    if (kind == 0) return net_.add("Mul", {x, net_.add("Sigmoid", {x})});
    if (kind == 1) return net_.add("Max", {x, net_.add("Mul", {x, net_.scalar(0.2F)})});
    if (kind > 3)
      return net_.add(std::array{"Relu", "Relu", "Gelu", "Tanh", "HardSigmoid"}.at(kind - 4), {x});
    Value* ramp =
        net_.add("Clip", {net_.add("Add", {x, net_.scalar(3)}), net_.scalar(0), net_.scalar(6)});
    return net_.add("Div", {kind == 2 ? net_.add("Mul", {x, ramp}) : ramp, net_.scalar(6)});
  }

  Value* batch_norm(Value* x) { return net_.batch_norm(x); }
  Value* residual(Value* x) {
    return net_.add("Add", {pick(0, 1) == 0 ? net_.conv(x, depth(x)) : x, earlier(x, true)});
  }
  Value* join(Value* x) {
    return net_.add("Concat", {earlier(x, false), net_.conv(x, pick(1, 9))}, {{"axis", 1}});
  }

  Value* pool(Value* x) {
    const bool is_max = pick(0, 1) == 0;
    Attributes attributes{
        {"kernel_shape", pair(2, 3)}, {"strides", pair(1, 2)}, {"pads", Ints(4, 1)}};
    if (pick(0, 1) == 0) {
      attributes.set("ceil_mode", 1);
      attributes.set("strides", pair(2, 3));
      if (!is_small(x))
        attributes.set("pads", Ints{pick(0, 1), pick(0, 1), pick(0, 1), pick(0, 1)});
    }
    if (!is_max) attributes.set("count_include_pad", pick(0, 1));
    return net_.add(is_max ? "MaxPool" : "AveragePool", {x}, attributes);
  }

  Value* excite(Value* x) {
    Value* mean = net_.add("ReduceMean", {x}, {{"axes", Ints{2, 3}}});
    return net_.add("Mul", {net_.add("Sigmoid", {net_.conv(mean, depth(x), 1)}), x});
  }

  Values resize_operands(Value* x) {
    if (!for_any_size_)
      return {x, nullptr, nullptr, net_.ints({x->shape()[0], depth(x), pick(5, 11), pick(5, 11)})};
    const auto scale = [&] { return std::array{1.0F, 1.25F, 1.5F, 2.0F}.at(pick(0, 3)); };
    if (x->type.count() < 2000 && pick(0, 1) == 0)
      return {x, nullptr, net_.floats({4}, {1, 1, scale(), scale()})};
    Value* sizes = net_.add(
        "Concat",
        {net_.add("Shape", {x}, {{"end", 2}}), net_.add("Shape", {seen_[0]}, {{"start", 2}})},
        {{"axis", 0}});
    return {x, nullptr, nullptr, sizes};
  }

  Value* resize(Value* x) {
    const Values operands = resize_operands(x);
    const int last_mapping = operands.size() == 4 ? 2 : 1;  // corners need sizes
    return net_.add("Resize", operands,
                    {{"mode", std::string(std::array{"nearest", "linear", "cubic"}.at(pick(0, 2)))},
                     {"coordinate_transformation_mode",
                      std::string(std::array{"half_pixel", "asymmetric", "align_corners"}.at(
                          pick(0, last_mapping)))}});
  }

  Value* channels_last(Value* x) {
    Value* y = net_.add("Add", {transpose(x, {0, 2, 3, 1}), net_.random({depth(x)})});
    y = net_.add("Concat", {activation(y), transpose(earlier(x, false), {0, 2, 3, 1})},
                 {{"axis", -1}});
    return transpose(net_.add("Pad", {y, net_.ints({0, 1, 0, 0, 0, 0, 1, pick(0, 1)})}),
                     {0, 3, 1, 2});
  }

  /// With rows for heads and columns for tokens.
  Value* attention(Value* x) {
    constexpr int64_t kWidth = 9;
    const auto dense = [&](Value* y) {
      return net_.add("MatMul", {y, net_.random({y->shape().back(), kWidth}, -0.5F, 0.5F)});
    };
    Value* tokens = net_.add("LayerNormalization",
                             {dense(transpose(x, {0, 2, 3, 1})), net_.random({kWidth}, 0.5F, 1)},
                             {{"epsilon", 0.1F}});
    Value* scores = net_.add("MatMul", {net_.add("Mul", {dense(tokens), net_.scalar(0.3F)}),
                                        transpose(dense(tokens), {0, 1, 3, 2})});
    return transpose(net_.add("MatMul", {net_.add("Softmax", {scores}), tokens}), {0, 3, 1, 2});
  }

  Value* shuffle(Value* x) {
    const Shape& shape = x->shape();
    if (depth(x) % 2 != 0)
      return net_.add("Slice",
                      {x, net_.ints({depth(x) / 2}), net_.ints({depth(x)}), net_.ints({1})});
    if (for_any_size_) {
      Value* halves = net_.add("Reshape", {x, net_.ints({0, 2, depth(x) / 2, -1})});
      return net_.add("Reshape", {transpose(halves, {0, 2, 1, 3}), net_.add("Shape", {x})});
    }
    Value* groups = net_.add("Reshape", {x, net_.ints({shape[0], 2, -1, shape[2], shape[3]})});
    return net_.add("Reshape", {transpose(groups, {0, 2, 1, 3, 4}), net_.ints(shape)});
  }

  Net& net_;
  bool for_any_size_;
  std::mt19937_64 random_;
  Values seen_;
};

}  // namespace

Values add_random_network(Net& net, const Blocks& blocks, bool for_any_size) {
  return Grower(net, for_any_size).grow(blocks);
}

}  // namespace quantc::testing
