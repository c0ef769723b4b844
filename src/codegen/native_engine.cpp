#include "codegen/native_engine.h"

#include <dlfcn.h>
#include <elf.h>

#include <fstream>

#include "support/files.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc {
namespace {

struct Options {
  uint32_t size = sizeof(Options);
  int32_t threads = 0;
  int32_t device = 0;
};

/// The loader maps a library without checking its length, and would crash on one cut short.
void check_whole(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) fail_input("cannot open it: {}; check the path", error.message());
  Elf64_Ehdr header{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  if (!std::string_view(reinterpret_cast<const char*>(header.e_ident), EI_NIDENT)
           .starts_with(ELFMAG))
    fail_input("it is not a shared library");
  if (header.e_shoff > size ||
      uint64_t{header.e_shnum} * header.e_shentsize > size - header.e_shoff)
    fail_input("the library is cut short; compile or copy it again");
}

}  // namespace

template <class Function>
Function* NativeEngine::symbol(const std::string& name) const {
  void* address = dlsym(handle_.get(), name.c_str());
  if (address == nullptr)
    fail_input("it has no function {}, so `quantc compile` did not make it", quote(name));
  return reinterpret_cast<Function*>(address);
}

NativeEngine::NativeEngine(const fs::path& library, int threads) : handle_(nullptr, dlclose) {
  concerning(library.string(), [&] {
    check_whole(library);
    handle_.reset(dlopen(fs::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!handle_) fail_input("cannot load it: {}", dlerror());
    const Json entry = Json::parse(symbol<const char*()>("quantc_entry")(), nullptr, false);
    if (!entry.is_object() || entry.value("abi", Json()) != kAbiVersion)
      fail_input("its interface is not known to this quantc; upgrade quantc");
    const std::string prefix = entry.value("prefix", "");
    description_ = Description::from_json(symbol<const char*()>(prefix + "_describe")());
    run_ = symbol<int(void*, const void* const*, void* const*)>(prefix + "_run");
    error_ = symbol<const char*(int)>(prefix + "_error");
    const auto destroy = symbol<void(void*)>(prefix + "_destroy");
    const Options options{.threads = threads};
    void* context = nullptr;
    const int status = symbol<int(const Options*, void**)>(prefix + "_create")(&options, &context);
    if (status != 0)
      fail_system("{}: cannot start this {} library: {}", library.string(),
                  printable(description_.target), error_(status));
    context_ = {context, destroy};
  });
}

std::unique_ptr<NativeEngine> NativeEngine::load(const BuiltLibrary& library, int threads) {
  const TemporaryDirectory folder;  // a loaded library outlives its file
  const fs::path path = folder.path() / "model.so";
  write_file(path, library.binary);
  try {
    return std::make_unique<NativeEngine>(path, threads);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    fail_system("{}; check --cxx, and that TMPDIR is a folder where programs may run",
                error.what());
  }
}

Tensors NativeEngine::run(const Tensors& inputs) {
  std::vector<const void*> sources(inputs.size());
  std::ranges::transform(inputs, sources.begin(), [](const Tensor& input) { return input.data(); });
  Tensors outputs;
  std::vector<void*> targets;
  for (const NamedType& output : description_.outputs)
    targets.push_back(outputs.emplace_back(output.type).data());
  if (const int status = run_(context_.get(), sources.data(), targets.data()); status != 0)
    fail_system("the library failed: {}", error_(status));
  return outputs;
}

}  // namespace quantc
