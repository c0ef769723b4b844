#include "driver/inputs.h"

#include "support/log.h"
#include "support/text.h"

namespace quantc {
namespace {

/// Those whose first dimension is open; if there are none, all that have a first dimension.
std::vector<size_t> inputs_with_a_batch(const Signature& inputs) {
  std::vector<size_t> open;
  std::vector<size_t> fixed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].type.rank() > 0)
      (inputs[i].type.shape[0] == kUnknown ? open : fixed).push_back(i);
  }
  return open.empty() ? fixed : open;
}

}  // namespace

ModelInputs::ModelInputs(Signature declared, std::string metadata, InputOptions options)
    : signature_(std::move(declared)),
      metadata_(std::move(metadata)),
      options_(std::move(options)) {
  const std::vector<size_t> batched = inputs_with_a_batch(signature_);
  for (const auto& [name, shape] : options_.shapes) set_shape(name, shape);
  if (!options_.batch) return;
  if (*options_.batch < 1) fail_usage("--batch must be at least 1");
  for (const size_t index : batched) {
    auto& [name, type] = signature_[index];
    const bool has_shape = options_.shapes.contains(name) || options_.shapes.contains("");
    if (has_shape && type.shape[0] != *options_.batch)
      fail_usage("--batch and --shape disagree on the input {}; give one", quote(name));
    type.shape[0] = *options_.batch;
  }
}

void ModelInputs::set_shape(const std::string& name, const Shape& shape) {
  const auto input = name.empty() && signature_.size() == 1
                         ? signature_.begin()
                         : std::ranges::find(signature_, name, &NamedType::name);
  if (input == signature_.end()) {
    fail_usage("--shape names {}, but the model's inputs are {}", quote(name),
               quote_all(names_of(signature_)));
  }
  if (std::ssize(shape) != input->type.rank() ||
      std::ranges::any_of(shape, [](int64_t extent) { return extent < 1; })) {
    fail_usage("--shape {} does not suit the input {}, which is {}; give {} above 0",
               to_string(shape), quote(input->name), to_string(input->type),
               counted(input->type.shape.size(), "dimension"));
  }
  input->type.shape = shape;
}

bool ModelInputs::has_preprocess_flags() const {
  return options_.preprocess != PreprocessOptions();
}

std::optional<Preprocess> ModelInputs::stated_preprocess() const {
  if (signature_.size() != 1) {
    if (has_preprocess_flags())
      fail_usage("image preprocessing needs a model with one input, but this one has {}",
                 signature_.size());
    return std::nullopt;
  }
  if (metadata_.empty() && !has_preprocess_flags()) return std::nullopt;
  return resolve_preprocess(options_.preprocess, metadata_, signature_[0].type);
}

std::string ModelInputs::stated_preprocess_json() const {
  const auto steps = stated_preprocess();
  return steps ? steps->to_json() : "";
}

std::optional<Preprocess> ModelInputs::expected_preprocess() const {
  if (signature_.size() != 1 || metadata_.empty()) return stated_preprocess();
  try {
    return resolve_preprocess({}, metadata_, signature_[0].type);
  } catch (const Error&) {
    return stated_preprocess();  // the flags may be there to replace faulty metadata
  }
}

FeedFormat ModelInputs::format_for(const Dataset& data) const {
  if (data.holds_tensors() || signature_.size() != 1) return {signature_, std::nullopt};
  Preprocess steps = resolve_preprocess(options_.preprocess, metadata_, signature_[0].type);
  if (*logged_ != steps.to_json()) {
    *logged_ = steps.to_json();
    log_info("preprocessing: {}", *logged_);
    steps.warn_if_implausible();
  }
  return {signature_, std::move(steps)};
}

std::vector<Shape> ModelInputs::fixed_shapes(std::optional<int64_t> fallback) const {
  std::vector<Shape> shapes(signature_.size());
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = fixed_shape(i, fallback);
  return shapes;
}

Shape ModelInputs::fixed_shape(size_t input, std::optional<int64_t> fallback) const {
  const auto& [name, type] = signature_.at(input);
  Shape shape = type.shape;
  if (!shape.empty() && shape[0] == kUnknown) shape[0] = 1;
  if (const auto steps = is_static(shape) ? std::nullopt : stated_preprocess()) {
    std::ranges::transform(
        shape, steps->tensor_shape(), shape.begin(),
        [](int64_t own, int64_t image) { return own != kUnknown ? own : image; });
  }
  if (!is_static(shape) && !fallback) {
    fail_usage("the input {} has open dimensions; fix them with --shape {}={}", quote(name),
               printable(name), to_string(shape));
  }
  std::ranges::replace(shape, kUnknown, fallback.value_or(kUnknown));
  return shape;
}

std::vector<TensorInfo> tensor_infos(const Signature& signature) {
  std::vector<TensorInfo> infos;
  for (const auto& [name, type] : signature)
    infos.push_back({name, std::string(info(type.dtype).name), type.shape});
  return infos;
}

}  // namespace quantc
