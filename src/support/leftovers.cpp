#include "support/leftovers.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "quantc/signals.h"

namespace quantc::inline support {
namespace {

struct Registry {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
};

/// Never destroyed, as a signal may come while the process exits.
Registry& registry() {
  static auto* const instance = new Registry();
  return *instance;
}

sem_t signal_arrived;
std::atomic<int> arrived_signal;

/// A handler may do next to nothing, so this thread does the work.
void await_signal() {
  while (sem_wait(&signal_arrived) != 0) {
  }
  Leftovers leftovers;  // held to the end, so that no new file appears
  leftovers.remove_all();
  std::signal(arrived_signal, SIG_DFL);
  std::raise(arrived_signal);
}

}  // namespace

Leftovers::Leftovers() : lock_(registry().mutex), paths_(registry().paths) {}

void Leftovers::remove(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
  paths_.erase(path);
}

void Leftovers::remove_all() {
  while (!paths_.empty()) remove(std::filesystem::path(*paths_.begin()));
}

}  // namespace quantc::inline support

void quantc::clean_up_on_signals() {
  static std::once_flag once;
  std::call_once(once, [] {
    sem_init(&signal_arrived, 0, 0);
    std::thread(await_signal).detach();
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      const auto before = std::signal(number, [](int arrived) {
        arrived_signal = arrived;
        sem_post(&signal_arrived);
      });
      if (before == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
    }
    std::signal(SIGXFSZ, SIG_IGN);  // a write past the size limit then fails like any other
  });
}
