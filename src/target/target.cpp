#include "target/target.h"

#include <unistd.h>

#include <algorithm>

#include "support/choice.h"
#include "target/devices.h"

namespace quantc::target {
namespace {

/// Virtual machines report all sorts of sizes, so only plausible ones count.
Caches caches_here(Caches caches) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  const auto take = [](int& size, int name, long least, long most) {
    const long reported = sysconf(name);
    if (reported >= least && reported <= most) size = static_cast<int>(reported);
  };
  take(caches.first, _SC_LEVEL1_DCACHE_SIZE, 16 << 10, 128 << 10);
  take(caches.second, _SC_LEVEL2_CACHE_SIZE, 256 << 10, 2 << 20);
#endif
#ifdef __x86_64__
  // From Zen 4 on, a core reads memory at least twice as fast as a Xeon's.
  if (__builtin_cpu_is("amd") && __builtin_cpu_supports("avx512vnni"))
    caches.cycles_per_weight_byte = Caches().cycles_per_weight_byte;
#endif
  return caches;
}

const Target* most_capable_here(std::span<const Target> targets) {
  const auto found = std::find_if(targets.rbegin(), targets.rend(),
                                  [](const Target& target) { return target.runs_here(); });
  return found != targets.rend() ? &*found : nullptr;
}

const std::vector<Target>& named_targets() {
  static const std::vector<Target> named = [] {
    std::vector<Target> list(all_targets().begin(), all_targets().end());
    list.insert(list.end(), {x86_family(), arm_family(), cuda_target()});
    return list;
  }();
  return named;
}

}  // namespace

const Target* Target::chosen_here() const {
  return runs_here() ? most_capable_here(compiled()) : nullptr;
}

std::string Target::name_here() const {
  return gpu && !gpu->is_emulated ? gpu_facts(gpu->device).name : processor_name();
}

Target Target::fitted_here() const {
  Target fitted = *this;
  if (fitted.gpu) {
    const GpuFacts facts = gpu_facts(device());
    if (fitted.gpu->architectures.empty()) fitted.gpu->architectures = {facts.architecture};
  } else if (!runs_here()) {
    fail_system("this processor cannot run --target {}; the best that it can is {}", name,
                find_target("host").name);
  }
  return fitted;
}

Target Target::emulated() const {
  Target emulator = gpu ? *this : generic_targets().at(0);
  emulator.name = name + "-emulated";
  emulator.runs_here = [] { return true; };
  if (emulator.gpu) {
    emulator.gpu->is_emulated = true;
    return emulator;
  }
  emulator.flags = {"-O1", "-fno-inline"};  // optimizing wide vectors lane by lane takes minutes
  emulator.multipliers = multipliers;
  emulator.wide = wide;
  const auto make_plain = [](Multiplier& multiplier) {
    const kernels::Tile& t = multiplier.tile;
    multiplier.isa_type = fmt::format("Emulator<Tile{{{}, {}, {}, {}, {}, {}}}>", t.lanes, t.rows,
                                      t.vectors, t.depth, t.int16_run, t.operand_offset);
  };
  std::ranges::for_each(emulator.multipliers, make_plain);
  if (emulator.wide) make_plain(*emulator.wide);
  return emulator;
}

std::span<const Target> all_targets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> list = generic_targets();
    std::ranges::move(x86_targets(), std::back_inserter(list));
    std::ranges::move(arm_targets(), std::back_inserter(list));
    return list;
  }();
  return targets;
}

const Target& find_target(std::string_view name) {
  static const Target host = [] {
    Target best = *most_capable_here(all_targets());
    best.caches = caches_here(best.caches);
    return best;
  }();
  return name == "host" ? host : choose(named_targets(), "--target", name);
}

std::vector<std::string> target_names() {
  std::vector<std::string> names{"host"};
  std::ranges::transform(named_targets(), std::back_inserter(names), &Target::name);
  return names;
}

}  // namespace quantc::target
