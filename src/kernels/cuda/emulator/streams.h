#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "kernels/cuda/emulator/threads.h"

// The state behind the emulator's CUDA runtime. It serves one host thread.

namespace QUANTC_KERNELS::cuda::emulator {

using Work = std::function<void()>;

/// Work runs only when somebody waits for it, so that a missing wait gives wrong results.
struct Queue {
  std::deque<Work> pending;
  std::unique_ptr<std::vector<Work>> captured;

  void drain() {
    while (!pending.empty()) {
      const Work work = std::move(pending.front());
      pending.pop_front();
      work();
    }
  }
};

/// The null stream does not wait, since a caller of the emulator's library could not make it go on.
inline void submit(Queue* queue, Work work) {
  if (queue == nullptr) return work();
  queue->captured ? queue->captured->push_back(std::move(work))
                  : queue->pending.push_back(std::move(work));
}

struct Mark {
  Queue* queue = nullptr;  ///< Until it is reached.
  std::chrono::steady_clock::time_point time = {};
};

class Device {
 public:
  static Device& instance() {
    static Device device;
    return device;
  }
  ~Device() { require(live_objects_ == 0, "memory or a handle was never released"); }

  /// QUANTC_EMULATOR_FAULT is a function's name or a call's number, a colon, and the status that it
  /// then returns. `name+1` spares the function's first call. Otherwise this is 0.
  int status_of(const std::string& function) {
    const std::string culprit = fault_.substr(0, fault_.find(':'));
    const bool fails = culprit == std::to_string(++calls_) || culprit == function ||
                       (culprit == function + "+1" && std::exchange(has_spared_, true));
    return fails ? std::stoi(fault_.substr(culprit.size() + 1)) : 0;
  }

  template <class T>
  T* own(T* object) {
    ++live_objects_;
    return object;
  }

  void disown() { --live_objects_; }

  int current = 0;
  bool is_capturing = false;

 private:
  Device() {
    if (const char* fault = std::getenv("QUANTC_EMULATOR_FAULT")) fault_ = fault;
  }

  std::string fault_;
  int calls_ = 0;
  bool has_spared_ = false;
  int live_objects_ = 0;
};

/// Does `effect()`, unless this call is to fail.
template <class Status, class Effect>
Status call(const char* function, Effect effect) {
  const int status = Device::instance().status_of(function);
  if (status == 0) effect();
  return static_cast<Status>(status);
}

template <class Status, class T>
Status create(const char* function, T** out) {
  return call<Status>(function, [&] { *out = Device::instance().own(new T()); });
}

template <class Status, class T>
Status destroy(T* object) {
  Device::instance().disown();
  delete object;
  return {};
}

}  // namespace QUANTC_KERNELS::cuda::emulator
