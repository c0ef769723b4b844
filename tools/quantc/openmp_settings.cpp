// OpenMP reads its settings as it is loaded, and has no call to change them. So where they do not
// suit, the program starts itself again, ahead of any library's initializer.

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace {

/// Binding pins the first thread to one core, and every thread and compiler that it starts.
bool binds_threads(std::string_view entry) {
  const auto names = {"OMP_PROC_BIND=", "OMP_PLACES=", "GOMP_CPU_AFFINITY=", "KMP_AFFINITY="};
  return std::ranges::any_of(names, [&](const char* name) { return entry.starts_with(name); });
}

bool sets_waiting(std::string_view entry) {
  return entry.starts_with("OMP_WAIT_POLICY=") || entry.starts_with("GOMP_SPINCOUNT=");
}

void settle_openmp(int /*argc*/, char** argv, char** environment) {
  // By default a thread spins for milliseconds, on a core that another process may need.
  constexpr std::array kShortWaits{"GOMP_SPINCOUNT=500", "KMP_BLOCKTIME=0"};
  constexpr size_t kMostEntries = 8192;
  std::array<const char*, kMostEntries + kShortWaits.size() + 1> settled{};
  size_t count = 0;
  bool binds = false;
  bool waits = false;
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (count == kMostEntries) return;
    waits = waits || sets_waiting(*entry);
    binds = binds || binds_threads(*entry);
    if (!binds_threads(*entry)) settled[count++] = *entry;
  }
  if (waits && !binds) return;
  if (!waits) std::ranges::copy(kShortWaits, &settled[count]);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Linux gives the program's path
  execve(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), argv,
         const_cast<char**>(settled.data()));
}

[[gnu::section(".preinit_array"), gnu::used]] const auto kSettleOpenmp = settle_openmp;

}  // namespace
