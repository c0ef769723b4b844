#include "codegen/target.h"

#include <algorithm>

#include "support/choice.h"

namespace quantc {

Target Target::twin() const {
  Target twin = generic_targets().at(0);
  twin.name = name + "-twin";
  twin.tile = tile;
  twin.flags = {"-O1", "-fno-inline"};  // optimizing wide vectors lane by lane takes minutes
  twin.uses_winograd = uses_winograd;
  twin.isa_type =
      fmt::format("Twin<Tile{{{}, {}, {}, {}}}>", tile.lanes, tile.rows, tile.vectors, tile.depth);
  return twin;
}

std::span<const Target> all_targets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> list = generic_targets();
    std::ranges::move(x86_targets(), std::back_inserter(list));
    return list;
  }();
  return targets;
}

const Target& find_target(std::string_view name) {
  const auto targets = all_targets();
  if (name != "host") return choose(targets, "--target", name);
  return *std::find_if(targets.rbegin(), targets.rend(),
                       [](const Target& target) { return target.runs_here(); });
}

}  // namespace quantc
