#include "library/native_engine.h"

#include <dlfcn.h>

#include "kernels/runtime/arguments.h"
#include "library/elf.h"
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::library {

template <class Function>
Function* NativeEngine::symbol(const std::string& name) const {
  void* address = dlsym(handle_.get(), name.c_str());
  if (address == nullptr)
    fail_input("it has no function {}, so `quantc compile` did not make it", quote(name));
  return reinterpret_cast<Function*>(address);
}

NativeEngine::NativeEngine(const fs::path& library, int threads, int device)
    : handle_(nullptr, dlclose) {
  concerning(library.string(), [&] {
    check_loadable(library);
    handle_.reset(dlopen(fs::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!handle_) fail_input("cannot load it: {}", dlerror());
    const Json entry = Json::parse(symbol<const char*()>("quantc_entry")(), nullptr, false);
    if (!entry.is_object() || entry.value("abi", Json()) != codegen::kAbiVersion)
      fail_input("its interface is not known to this quantc; upgrade quantc");
    prefix_ = entry.value("prefix", "");
    description_ = codegen::Description::from_json(symbol<const char*()>(prefix_ + "_describe")());
    run_ = symbol<int(void*, const void* const*, void* const*)>(prefix_ + "_run");
    error_ = symbol<const char*(int)>(prefix_ + "_error");
    const auto destroy = symbol<void(void*)>(prefix_ + "_destroy");
    const kernels::Options options{.threads = threads, .device = device};
    void* context = nullptr;
    const int status =
        symbol<int(const kernels::Options*, void**)>(prefix_ + "_create")(&options, &context);
    if (status != 0)
      fail_system("{}: cannot start this {} library: {}", library.string(),
                  printable(description_.target), error_(status));
    context_ = {context, destroy};
    for (const NamedType& input : description_.inputs) shapes_.push_back(input.type.shape);
    for (const NamedType& output : description_.outputs) output_types_.push_back(output.type);
  });
}

std::unique_ptr<NativeEngine> NativeEngine::load(const BuiltLibrary& library, int threads,
                                                 int device) {
  const TemporaryDirectory folder;  // a loaded library outlives its file
  const fs::path path = folder.path() / "model.so";
  write_file(path, library.binary);
  try {
    return std::make_unique<NativeEngine>(path, threads, device);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    fail_system("{}; check --cxx, and that TMPDIR is a folder where programs may run",
                error.what());
  }
}

std::optional<std::string> NativeEngine::reshape(const std::vector<Shape>& shapes) {
  if (shapes == shapes_) return std::nullopt;
  const auto same_rank = [](const Shape& a, const Shape& b) { return a.size() == b.size(); };
  if (!std::ranges::equal(shapes, shapes_, same_rank) ||
      dlsym(handle_.get(), (prefix_ + "_reshape").c_str()) == nullptr)
    return kernels::status_text(kernels::kBadShape);
  std::vector<const int64_t*> pointers(shapes.size());
  std::ranges::transform(shapes, pointers.begin(), [](const Shape& shape) { return shape.data(); });
  const int status = symbol<int(void*, const int64_t* const*)>(prefix_ + "_reshape")(
      context_.get(), pointers.data());
  if (status == kernels::kBadShape ||
      (status >= kernels::kFirstAxisStatus && status < kernels::kFirstCudaStatus))
    return error_(status);
  if (status != 0) fail_system("the library failed: {}", error_(status));
  shapes_ = shapes;
  for (int32_t i = 0; i < std::ssize(output_types_); ++i) output_types_[i].shape = output_shape(i);
  return std::nullopt;
}

Shape NativeEngine::output_shape(int32_t index) const {
  Shape shape = output_types_[index].shape;
  symbol<int(const void*, int32_t, int64_t*)>(prefix_ + "_output_shape")(context_.get(), index,
                                                                         shape.data());
  return shape;
}

template <class Function>
Tensors NativeEngine::call(const Tensors& inputs, Function function) {
  std::vector<const void*> sources(inputs.size());
  std::ranges::transform(inputs, sources.begin(), [](const Tensor& input) { return input.data(); });
  Tensors outputs;
  std::vector<void*> targets;
  if (const auto refusal = reshape(shapes_of(inputs))) fail_input("{}", *refusal);
  for (const TensorType& type : output_types_) targets.push_back(outputs.emplace_back(type).data());
  const int status = function(sources.data(), targets.data());
  if (status == kernels::kStrayIndex) fail_input("{}", error_(status));
  if (status != 0) fail_system("the library failed: {}", error_(status));
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    if (!description_.outputs[i].bounded.empty())
      outputs[i] = execute::leading_part(outputs[i], output_shape(i));
  }
  return outputs;
}

Tensors NativeEngine::run(const Tensors& inputs) {
  return call(inputs, [&](const void* const* sources, void* const* targets) {
    return run_(context_.get(), sources, targets);
  });
}

Profile NativeEngine::profile(const Tensors& inputs, int runs) {
  using Function = int(void*, const void* const*, void* const*, int, const char**);
  if (dlsym(handle_.get(), (prefix_ + "_profile").c_str()) == nullptr)
    fail_input("the library is too old to time its layers; compile the model again");
  const char* text = nullptr;
  call(inputs, [&](const void* const* sources, void* const* targets) {
    return symbol<Function>(prefix_ + "_profile")(context_.get(), sources, targets, runs, &text);
  });
  const Json json = Json::parse(text);
  Profile profile{json.at("target"), json.at("peak_macs_per_us").get<double>() / 1e3, {}};
  for (const Json& step : json.at("steps")) {
    profile.layers.push_back({step.at("name"), step.at("kernel"), step.value("shape", ""),
                              step.at("macs"), step.at("tasks"), step.at("ns").get<double>() / 1e6,
                              step.value("bytes", int64_t{0}),
                              step.value("weight_bytes", int64_t{0})});
  }
  return profile;
}

}  // namespace quantc::library
