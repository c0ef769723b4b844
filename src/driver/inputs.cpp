#include "driver/inputs.h"

#include "execute/metrics.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::driver {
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

bool is_imagenet_classifier(const DeclaredInputs& model) {
  constexpr int64_t kClasses = 1000;
  if (model.inputs.size() != 1 || model.outputs.empty()) return false;
  const Shape& image = model.inputs[0].type.shape;
  TensorType scores = model.outputs[0].type;
  if (scores.rank() > 0) scores.shape[0] = 1;
  return image.size() == 4 && image[1] == 3 && execute::class_count(scores) == kClasses;
}

/// A --crop outranks an image's stored usual size.
DimSettings stored_dims(const DeclaredInputs& declared, const InputOptions& options) {
  DimSettings dims = declared.dims;
  if (options.preprocess.crop == PreprocessOptions().crop) return dims;
  for (const NamedType& input : declared.inputs) {
    for (size_t axis = 1; axis < input.dims.size(); ++axis) {
      if (dims.contains(input.dims[axis])) dims[input.dims[axis]].usual.reset();
    }
  }
  return dims;
}

}  // namespace

ModelInputs::ModelInputs(const DeclaredInputs& declared, InputOptions options)
    : signature_(declared.inputs),
      metadata_(declared.preprocess),
      options_(std::move(options)),
      dims_(with_flags(stored_dims(declared, options_), options_.dims)),
      looks_like_imagenet_(is_imagenet_classifier(declared)) {
  const std::vector<size_t> batched = inputs_with_a_batch(signature_);
  if (options_.shapes.contains("") && options_.shapes.size() > 1 && signature_.size() == 1)
    fail_usage("--shape is given twice for the input {}; keep one", quote(signature_[0].name));
  for (const auto& [name, shape] : options_.shapes) set_shape(name, shape);
  if (options_.batch) set_batch(batched);
  spread_named_dimensions();
  for (const auto& [name, type, dims, bounded, is_ranked] : signature_) {
    double elements = 1;
    for (const int64_t extent : type.shape) elements *= static_cast<double>(std::abs(extent));
    if (elements > kMaxElements)
      fail_usage(
          "the input {} cannot be {}, as a tensor has at most {} elements; give a smaller --batch "
          "or --shape",
          quote(name), to_string(type.shape), kMaxElements);
  }
}

void ModelInputs::set_batch(const std::vector<size_t>& batched) {
  constexpr int64_t kLargestBatch = 1 << 16;
  if (*options_.batch < 1 || *options_.batch > kLargestBatch)
    fail_usage("--batch must be at least 1, and at most {}", kLargestBatch);
  for (const size_t index : batched) {
    auto& [name, type, dims, bounded, is_ranked] = signature_[index];
    const bool has_shape = options_.shapes.contains(name) || options_.shapes.contains("");
    if (has_shape && type.shape[0] != *options_.batch)
      fail_usage("--batch and --shape disagree on the input {}; give one", quote(name));
    type.shape[0] = *options_.batch;
  }
}

void ModelInputs::spread_named_dimensions() {
  std::map<std::string, int64_t> extents;
  const auto for_each_named = [&](auto body) {
    for (auto& [input, type, dims, bounded, is_ranked] : signature_) {
      for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (!dims[axis].empty()) body(dims[axis], type.shape[axis]);
      }
    }
  };
  for_each_named([&](const std::string& name, int64_t extent) {
    if (extent == kUnknown || extents.try_emplace(name, extent).first->second == extent) return;
    fail_usage("--shape makes the dimension {} both {} and {}, but the model has one of that name",
               quote(name), extents[name], extent);
  });
  for_each_named([&](const std::string& name, int64_t& extent) {
    if (extents.contains(name)) extent = extents[name];
  });
  for (const auto& entry : options_.dims) {
    if (extents.contains(entry.first))
      fail_usage("--dim leaves {} open, but --batch or --shape fixes it; give one",
                 quote(entry.first));
  }
}

std::optional<std::string> ModelInputs::stray_dim() const {
  const std::vector<std::string> open = open_axes_of(signature_);
  for (const auto& entry : options_.dims) {
    if (std::ranges::count(open, entry.first) == 0) return entry.first;
  }
  return std::nullopt;
}

void ModelInputs::check_dims() const {
  const auto stray = stray_dim();
  if (!stray) return;
  const std::vector<std::string> open = open_axes_of(signature_);
  if (open.empty())
    fail_usage(
        "--dim names {}, but the model has no open axis; export it with one, or give --shape",
        quote(*stray));
  fail_usage("--dim names {}, but the model's open axes are {}", quote(*stray), quote_all(open));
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

bool ModelInputs::may_take_images() const {
  return !signature_.empty() && std::ranges::all_of(signature_, [&](const NamedType& input) {
    return input.type == signature_[0].type;
  });
}

bool ModelInputs::assumes_imagenet() const {
  return looks_like_imagenet_ && metadata_.empty() && options_.preprocess.preset.empty() &&
         signature_[0].type.dtype != DType::kU8;
}

data::Preprocess ModelInputs::preprocess_under(const std::string& metadata) const {
  return data::resolve_preprocess(options_.preprocess, metadata, signature_.at(0).type,
                                  looks_like_imagenet_ ? "imagenet" : "");
}

std::optional<data::Preprocess> ModelInputs::stated_preprocess() const {
  if (!may_take_images()) {
    if (has_preprocess_flags())
      fail_usage(
          "image preprocessing needs a model with one input, or with several alike, but this one "
          "has {}",
          signature_.size());
    return std::nullopt;
  }
  if (metadata_.empty() && !has_preprocess_flags()) return std::nullopt;
  return preprocess_under(metadata_);
}

std::string ModelInputs::stated_preprocess_json() const {
  const auto steps = stated_preprocess();
  return steps ? steps->to_json() : "";
}

std::optional<data::Preprocess> ModelInputs::expected_preprocess() const {
  if (!may_take_images() || metadata_.empty()) return stated_preprocess();
  try {
    return data::resolve_preprocess({}, metadata_, signature_[0].type);
  } catch (const Error&) {
    return stated_preprocess();  // the flags may be there to replace faulty metadata
  }
}

data::FeedFormat ModelInputs::format_for(const data::Dataset& data) const {
  if (data.holds_tensors() || !may_take_images() ||
      signature_.size() > 1 + data.samples[0].more_paths.size())
    return {signature_, std::nullopt};
  data::Preprocess steps = preprocess_under(metadata_);
  if (*logged_ != steps.to_json()) {
    *logged_ = steps.to_json();
    log_info("preprocessing: {}", *logged_);
    if (const auto doubt = steps.implausibility()) log_warning("{}", *doubt);
  }
  return {signature_, std::move(steps)};
}

std::vector<Shape> ModelInputs::fixed_shapes() const {
  std::vector<Shape> shapes(signature_.size());
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = fixed_shape(i);
  return shapes;
}

std::vector<Shape> ModelInputs::usual_shapes() const {
  std::vector<Shape> shapes(signature_.size());
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = usual_shape(i);
  return shapes;
}

Shape ModelInputs::usual_shape(size_t input) const {
  Shape shape = signature_.at(input).type.shape;
  const std::vector<std::string>& names = signature_[input].dims;
  const auto each_setting = [&](auto body) {
    for (size_t axis = 0; axis < names.size(); ++axis) {
      const auto found = dims_.find(names[axis]);
      if (found != dims_.end() && signature_[input].type.shape[axis] == kUnknown)
        body(shape[axis], found->second);
    }
  };
  each_setting(
      [](int64_t& extent, const DimOptions& dim) { extent = dim.usual.value_or(kUnknown); });
  if (!shape.empty() && shape[0] == kUnknown) shape[0] = 1;
  if (const auto steps = is_static(shape) ? std::nullopt : stated_preprocess()) {
    const Shape image = steps->tensor_shape();
    std::ranges::transform(
        shape, std::span(image).last(shape.size()), shape.begin(),
        [](int64_t own, int64_t stated) { return own != kUnknown ? own : stated; });
  }
  each_setting([](int64_t& extent, const DimOptions& dim) {
    constexpr int64_t kMiddling = 256;
    extent = std::clamp(extent == kUnknown ? kMiddling : extent, dim.least.value_or(1),
                        dim.most.value_or(kMaxElements));
  });
  return shape;
}

Shape ModelInputs::fixed_shape(size_t input) const {
  Shape shape = usual_shape(input);
  if (is_static(shape)) return shape;
  const std::string& name = signature_[input].name;
  fail_usage(
      "the input {} has open dimensions; give each a size with --dim, or fix them with --shape "
      "{}={}",
      quote(name), printable(name), to_string(shape));
}

std::vector<TensorInfo> tensor_infos(const Signature& signature) {
  std::vector<TensorInfo> infos;
  for (const auto& [name, type, dims, bounded, is_ranked] : signature)
    infos.push_back({name, std::string(info(type.dtype).name), type.shape, dims});
  return infos;
}

}  // namespace quantc::driver
