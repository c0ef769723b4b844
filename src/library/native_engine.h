#pragma once

#include <filesystem>
#include <memory>

#include "execute/engine.h"
#include "library/build.h"
#include "quantc/profile.h"

namespace quantc::library {

/// A compiled library, loaded and run through its C interface like any other program would.
class NativeEngine final : public execute::Engine {
 public:
  NativeEngine(const std::filesystem::path& library, int threads, int device = 0);
  static std::unique_ptr<NativeEngine> load(const BuiltLibrary& library, int threads,
                                            int device = 0);

  /// Returns why the library cannot take these, if so. run() calls it.
  std::optional<std::string> reshape(const std::vector<Shape>& shapes);
  Tensors run(const Tensors& inputs) override;
  Profile profile(const Tensors& inputs, int runs);
  const codegen::Description& description() const { return description_; }

 private:
  template <class Function>
  Function* symbol(const std::string& name) const;
  Shape output_shape(int32_t index) const;
  /// Calls `function(inputs, outputs)` with the buffers as the C interface takes them.
  template <class Function>
  Tensors call(const Tensors& inputs, Function function);

  // In this order: the context must go before the code that destroys it.
  std::unique_ptr<void, int (*)(void*)> handle_;
  std::unique_ptr<void, void (*)(void*)> context_{nullptr, nullptr};
  int (*run_)(void*, const void* const*, void* const*) = nullptr;
  const char* (*error_)(int) = nullptr;
  std::string prefix_;
  std::vector<Shape> shapes_;
  std::vector<TensorType> output_types_;
  codegen::Description description_;
};

}  // namespace quantc::library
