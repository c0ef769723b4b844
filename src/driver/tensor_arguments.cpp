#include "driver/tensor_arguments.h"

#include "data/tensors/npy.h"
#include "data/tensors/npz.h"
#include "data/tensors/random_tensor.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::driver {
namespace {

constexpr std::string_view kRandom = "random";

struct Source {
  std::string file;      ///< Empty if no argument gives the port.
  std::string key = {};  ///< Within a .npz file.

  Tensor read(const std::string& port) const {
    if (!data::is_npz_file(file)) return data::read_tensor_file(file);
    const data::NpzFile archive(file);
    return archive.read(key.empty() ? archive.keys_for({port})[0] : key);
  }
};

/// `kind` is "input" or "output".
std::vector<Source> assign_sources(const std::vector<std::string>& arguments,
                                   const std::vector<std::string>& ports, std::string_view flag,
                                   std::string_view kind) {
  std::vector<Source> sources(ports.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    const auto named = std::ranges::find_if(
        ports, [&](const std::string& port) { return argument.starts_with(port + "="); });
    if (named != ports.end()) {
      Source& source = sources[static_cast<size_t>(named - ports.begin())];
      if (!source.file.empty()) fail_usage("{} gives {} twice", flag, quote(*named));
      source.file = argument.substr(named->size() + 1);
    } else if (argument.find('=') != std::string::npos && !fs::exists(argument)) {
      fail_usage("{} {} names no {} of the model; `quantc inspect` lists them", flag,
                 quote(argument), kind);
    } else {
      unnamed.push_back(argument);
    }
  }
  if (arguments.size() == 1 && unnamed.size() == 1 && data::is_npz_file(unnamed[0])) {
    std::ranges::transform(data::NpzFile(unnamed[0]).keys_for(ports), sources.begin(),
                           [&](const std::string& key) {
                             return Source{unnamed[0], key};
                           });
    return sources;
  }
  size_t next = 0;
  const bool fill = !unnamed.empty() && unnamed.back() == kRandom;
  for (Source& source : sources) {
    if (source.file.empty() && (fill || next < unnamed.size()))
      source.file = next < unnamed.size() ? unnamed[next++] : std::string(kRandom);
  }
  if (next + (fill ? 1 : 0) < unnamed.size())
    fail_usage("{} gives too many tensors: the model has {}", flag, counted(ports.size(), kind));
  return sources;
}

}  // namespace

Tensors read_tensor_arguments(const std::vector<std::string>& arguments, const ModelInputs& inputs,
                              uint64_t seed) {
  const Signature& signature = inputs.signature();
  Tensors tensors;
  for (const Source& source : assign_sources(arguments, names_of(signature), "--input", "input")) {
    const size_t index = tensors.size();
    const auto& [name, type, dims, bounded, is_ranked] = signature[index];
    if (source.file.empty())
      fail_usage("--input gives nothing for {}, which takes {}", quote(name), to_string(type));
    if (source.file == kRandom) {
      tensors.push_back(data::random_tensor({type.dtype, inputs.fixed_shape(index)}, seed + index));
    } else {
      tensors.push_back(source.read(name));
      concerning(source.file, [&] { data::check_feed(tensors.back(), signature[index]); });
    }
  }
  return tensors;
}

std::vector<fs::path> input_files(const std::vector<std::string>& arguments,
                                  const ModelInputs& inputs) {
  std::vector<fs::path> files;
  for (const Source& source :
       assign_sources(arguments, names_of(inputs.signature()), "--input", "input")) {
    if (source.file != kRandom) files.emplace_back(source.file);
  }
  return files;
}

std::vector<std::optional<ExpectedOutput>> read_expected_outputs(
    const std::vector<std::string>& arguments, const std::vector<std::string>& outputs) {
  std::vector<std::optional<ExpectedOutput>> expected;
  for (const Source& source : assign_sources(arguments, outputs, "--expect", "output")) {
    const std::string& name = outputs[expected.size()];
    expected.push_back(source.file.empty()
                           ? std::nullopt
                           : std::optional(ExpectedOutput{source.file, source.read(name)}));
  }
  return expected;
}

}  // namespace quantc::driver
