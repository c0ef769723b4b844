#include "codegen/target.h"

#include <unistd.h>

#include <algorithm>

#include "codegen/cuda/targets.h"
#include "support/choice.h"

namespace quantc {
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

}  // namespace

const Target* Target::chosen_here() const {
  return runs_here() ? most_capable_here(compiled()) : nullptr;
}

Target Target::twin() const {
  if (gpu) return cuda_twin(*this);
  Target twin = generic_targets().at(0);
  twin.name = name + "-twin";
  twin.flags = {"-O1", "-fno-inline"};  // optimizing wide vectors lane by lane takes minutes
  twin.multipliers = multipliers;
  twin.wide = wide;
  const auto make_plain = [](Multiplier& multiplier) {
    const kernels::Tile& t = multiplier.tile;
    multiplier.isa_type = fmt::format("Twin<Tile{{{}, {}, {}, {}, {}, {}}}>", t.lanes, t.rows,
                                      t.vectors, t.depth, t.safe_run, t.operand_offset);
  };
  std::ranges::for_each(twin.multipliers, make_plain);
  if (twin.wide) make_plain(*twin.wide);
  return twin;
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
  static const std::vector<Target> named = [] {
    std::vector<Target> list(all_targets().begin(), all_targets().end());
    list.push_back(x86_family());
    list.push_back(arm_family());
    list.push_back(cuda_target());
    return list;
  }();
  return name == "host" ? host : choose(named, "--target", name);
}

Target target_for(const ToolchainOptions& options) {
  Target target = find_target(options.target);
  if (target.gpu) {
    target.gpu = {parse_architectures(options.cuda_arch), options.device.value_or(0)};
  } else if (!options.cuda_arch.empty() || options.device.value_or(0) != 0) {
    fail_usage("{} is for a GPU; add --target cuda",
               options.cuda_arch.empty() ? "--device" : "--cuda-arch");
  }
  return target;
}

}  // namespace quantc
