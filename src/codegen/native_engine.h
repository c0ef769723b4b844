#pragma once

#include <filesystem>
#include <memory>

#include "codegen/build_library.h"
#include "execute/engine.h"

namespace quantc {

/// A compiled library, loaded and run through its C interface like any other program would.
class NativeEngine final : public Engine {
 public:
  NativeEngine(const std::filesystem::path& library, int threads);
  static std::unique_ptr<NativeEngine> load(const BuiltLibrary& library, int threads);

  Tensors run(const Tensors& inputs) override;
  const Description& description() const { return description_; }

 private:
  template <class Function>
  Function* symbol(const std::string& name) const;

  // In this order: the context must go before the code that destroys it.
  std::unique_ptr<void, int (*)(void*)> handle_;
  std::unique_ptr<void, void (*)(void*)> context_{nullptr, nullptr};
  int (*run_)(void*, const void* const*, void* const*) = nullptr;
  const char* (*error_)(int) = nullptr;
  Description description_;
};

}  // namespace quantc
