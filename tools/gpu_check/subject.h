#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/cuda/api.h"
#include "kernels/runner/checks.h"

namespace quantc::kernels::cuda {

/// A case's library, with the samples of its checks in turn along the batch.
class Subject {
 public:
  Subject(const std::filesystem::path& folder, cudaStream_t stream)
      : library_(dlopen(absolute(folder / "libmodel.so").c_str(), RTLD_NOW)), stream_(stream) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    read_ports(folder);
    call("model_create", nullptr, &context_);
  }
  ~Subject() { function<void, void*>("model_destroy")(context_); }
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  size_t batch() const { return batch_; }

  void enqueue() { call("model_enqueue", context_, device_.data(), &device_[inputs_], stream_); }
  void run() { call("model_run", context_, host_.data(), &host_[inputs_]); }

  std::string profile() {
    constexpr int kRuns = 9;
    const char* json = nullptr;
    call("model_profile", context_, host_.data(), &host_[inputs_], kRuns, &json);
    return json;
  }

  /// After both enqueue() and run(): the worst output's, as the runner measures it.
  runner::Difference difference() const {
    runner::Difference worst({"", sizeof(float), true});
    for (size_t i = inputs_; i < ports_.size(); ++i) {
      const Port& port = ports_[i];
      std::string enqueued(port.host.size(), '\0');
      check(cudaMemcpyAsync(enqueued.data(), device_[i], enqueued.size(), cudaMemcpyDefault,
                            stream_));
      check(cudaStreamSynchronize(stream_));
      runner::Difference own({"", port.is_float ? sizeof(float) : 1, port.is_float});
      for (const std::string& actual : {enqueued, port.host}) {
        if (actual == port.expected) continue;
        own.add(std::as_bytes(std::span(actual)), std::as_bytes(std::span(port.expected)), true);
      }
      if (own.different() > 0 && own.error() >= worst.error()) worst = own;
    }
    return worst;
  }

  bool passes() const { return difference().passes(checks_); }

 private:
  struct Port {
    size_t sample_bytes;
    bool is_float;
    std::string expected = {};
    std::string host = {};
    DeviceMemory device = {};
  };

  template <class Result, class... Arguments>
  auto function(const char* name) const -> Result (*)(Arguments...) {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name));
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const int status = function<int, Arguments...>(name)(arguments...);
    if (status != 0) throw std::runtime_error(function<const char*, int>("model_error")(status));
  }

  void read_ports(const std::filesystem::path& folder) {
    std::ifstream sizes(folder / "ports.txt");
    sizes >> batch_ >> checks_.exact >> checks_.tolerance >> inputs_;
    bool is_float = false;
    for (size_t bytes = 0; sizes >> bytes >> is_float;) ports_.push_back({bytes, is_float});
    std::ifstream file(folder / "quantc-checks.bin", std::ios::binary);
    const std::string checks(std::istreambuf_iterator<char>(file), {});
    if (ports_.size() <= inputs_ || checks.empty())
      throw std::runtime_error(folder.string() + " is not a model's case");
    size_t at = 0;
    for (size_t sample = 0; sample < batch_; ++sample, at %= checks.size()) {
      for (Port& port : ports_) {
        port.expected += checks.substr(at, port.sample_bytes);
        at += port.sample_bytes;
      }
    }
    for (Port& port : ports_) {
      const size_t bytes = port.expected.size();
      port.host = host_.size() < inputs_ ? port.expected : std::string(bytes, '\xA5');
      port.device = device_memory(bytes, stream_);
      check(
          cudaMemcpyAsync(port.device.get(), port.host.data(), bytes, cudaMemcpyDefault, stream_));
      host_.push_back(port.host.data());
      device_.push_back(port.device.get());
    }
    check(cudaStreamSynchronize(stream_));
  }

  void* library_;
  cudaStream_t stream_;
  void* context_ = nullptr;
  size_t batch_ = 0;
  runner::Checks checks_{};
  size_t inputs_ = 0;  ///< The outputs follow them in each list.
  std::vector<Port> ports_;
  std::vector<void*> host_;
  std::vector<void*> device_;
};

/// What `main()` returns, or 1 after an error.
template <class Main>
int status_of(Main main) {
  try {
    return main();
  } catch (const Failure& failure) {
    std::fprintf(stderr, "error: status %d\n", failure.status);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return 1;
}

}  // namespace quantc::kernels::cuda
