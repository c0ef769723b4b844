#include "tasks/embed.h"

#include <cmath>
#include <numeric>

#include "support/text.h"

namespace quantc::tasks {
namespace {

bool is_called(const NamedType& port, std::string_view word) {
  return lower_case(port.name).find(word) != std::string::npos;
}

/// Each token's weight in its sample's mean.
std::vector<float> token_weights(const Subject& model, const Tensors& inputs, const Shape& tokens) {
  std::vector<float> weights(element_count(tokens), 1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_called(model.ports.inputs[i], "mask") && inputs[i].shape() == tokens)
      weights = inputs[i].as_vector<float>();
  }
  for (size_t i = 0; i < weights.size(); ++i)
    weights[i] = (model.task.pool == "cls" ? i % tokens[1] == 0 : weights[i] != 0) ? 1 : 0;
  return weights;
}

double cosine_of(std::span<const float> a, std::span<const float> b) {
  const auto dot = [](std::span<const float> x, std::span<const float> y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0, std::plus(),
                              [](double p, double q) { return p * q; });
  };
  const double cosine = dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
  return std::isfinite(cosine) ? std::min(cosine, 1.0) : 0;
}

class EmbeddingMeter final : public Meter {
 public:
  explicit EmbeddingMeter(Subject model) : model_(std::move(model)) {}

  void add(const data::Feed& feed, const Tensors& outputs, const Tensors& baseline) override {
    const Tensor own = embeddings(model_, feed.inputs, outputs);
    const Tensor wanted = embeddings(model_, feed.inputs, baseline);
    const size_t size = own.shape()[1];
    for (size_t row = 0; row < feed.own_rows(own.shape()[0]); ++row) {
      const auto expected = wanted.values<float>().subspan(row * size, size);
      if (std::ranges::count(expected, 0) == std::ssize(expected)) continue;  // all padding
      const double cosine = cosine_of(own.values<float>().subspan(row * size, size), expected);
      sum_ += cosine;
      least_ = std::min(least_, cosine);
      ++count_;
    }
  }

  void write(EvalResult& result) const override {
    if (count_ == 0) return;
    result.cosine = sum_ / static_cast<double>(count_);
    result.cosine_min = least_;
  }

  std::string lack_of_evidence(const EvalResult& /*result*/) const override {
    return count_ > 0 ? "" : "the float model's embeddings are all zero";
  }

 private:
  Subject model_;
  size_t count_ = 0;
  double sum_ = 0;
  double least_ = 1;
};

}  // namespace

bool is_surely_an_encoder(const Ports& ports) {
  const NamedType& first = ports.outputs[0];
  return (first.type.rank() == 2 || first.type.rank() == 3) &&
         (is_called(first, "embed") || is_called(first, "hidden_state"));
}

Tensor embeddings(const Subject& model, const Tensors& inputs, const Tensors& outputs) {
  // Sentence Transformers' exports also give the tokens pooled as the model was trained.
  size_t position = 0;
  for (size_t i = outputs.size(); i-- > 0;) {
    if (model.task.pool.empty() && outputs[i].shape().size() == 2 &&
        is_called(model.ports.outputs[i], "embed"))
      position = i;
  }
  const Shape& shape = outputs[position].shape();
  const std::vector<float> values = outputs[position].as_vector<float>();
  if (shape.size() != 3) return Tensor::of({shape[0], std::ssize(values) / shape[0]}, values);
  const std::vector<float> weights = token_weights(model, inputs, {shape[0], shape[1]});
  std::vector<float> pooled(shape[0] * shape[2]);
  for (int64_t row = 0; row < shape[0]; ++row) {
    const auto own = std::span(weights).subspan(row * shape[1], shape[1]);
    const auto count = static_cast<float>(std::ranges::count(own, 1));
    for (int64_t token = 0; token < shape[1]; ++token) {
      for (int64_t i = 0; i < shape[2] && own[token] != 0; ++i)
        pooled[row * shape[2] + i] += values[(row * shape[1] + token) * shape[2] + i] / count;
    }
  }
  return Tensor::of({shape[0], shape[2]}, pooled);
}

std::unique_ptr<Meter> embedding_meter(Subject model) {
  return std::make_unique<EmbeddingMeter>(std::move(model));
}

}  // namespace quantc::tasks
