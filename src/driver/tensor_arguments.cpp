#include "driver/tensor_arguments.h"

#include "data/npy.h"
#include "data/random_tensor.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc {
namespace {

constexpr std::string_view kRandom = "random";

/// A file or kRandom for each input.
std::vector<std::string> assign_sources(const std::vector<std::string>& arguments,
                                        const Signature& inputs) {
  std::vector<std::string> sources(inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    const auto named = std::ranges::find_if(
        inputs, [&](const NamedType& input) { return argument.starts_with(input.name + "="); });
    if (named != inputs.end()) {
      std::string& source = sources[static_cast<size_t>(named - inputs.begin())];
      if (!source.empty()) fail_usage("--input gives {} twice", quote(named->name));
      source = argument.substr(named->name.size() + 1);
    } else if (argument.find('=') != std::string::npos && !fs::exists(argument)) {
      fail_usage("--input {} names no input of the model; `quantc inspect` lists them",
                 quote(argument));
    } else {
      unnamed.push_back(argument);
    }
  }
  size_t next = 0;
  const bool fill = !unnamed.empty() && unnamed.back() == kRandom;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!sources[i].empty()) continue;
    if (next == unnamed.size() && !fill)
      fail_usage("--input gives nothing for {}, which takes {}", quote(inputs[i].name),
                 to_string(inputs[i].type));
    sources[i] = next < unnamed.size() ? unnamed[next++] : std::string(kRandom);
  }
  if (next + (fill ? 1 : 0) < unnamed.size())
    fail_usage("--input gives too many tensors: the model has {}", counted(inputs.size(), "input"));
  return sources;
}

}  // namespace

Tensors read_tensor_arguments(const std::vector<std::string>& arguments, const ModelInputs& inputs,
                              uint64_t seed) {
  const Signature& signature = inputs.signature();
  Tensors tensors;
  for (const std::string& source : assign_sources(arguments, signature)) {
    const size_t index = tensors.size();
    if (source == kRandom) {
      tensors.push_back(
          random_tensor({signature[index].type.dtype, inputs.fixed_shape(index)}, seed + index));
    } else {
      tensors.push_back(read_tensor_file(source));
      concerning(source, [&] { check_feed(tensors.back(), signature[index]); });
    }
  }
  return tensors;
}

}  // namespace quantc
