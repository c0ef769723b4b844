#include "codegen/layers/methods.h"

#include <algorithm>
#include <set>

namespace quantc {
namespace {

constexpr int64_t kLeastTaskMacs = 1 << 18;

Methods methods_for(const Convolution& conv, const Target& target) {
  if (target.gpu) return gpu_methods(conv, *target.gpu);
  Methods methods = depthwise_methods(conv, target);
  if (!methods.empty()) return methods;
  methods = direct_methods(conv, target);
  std::ranges::move(winograd_methods(conv, target), std::back_inserter(methods));
  return methods;
}

/// Leaves what is worth timing, the likeliest first. Tuning builds a library for each rank, so
/// there are few, and the usual bands of every kernel that stands a chance come before other bands.
void shortlist(Methods& methods) {
  constexpr size_t kMostCandidates = 8;
  constexpr double kHopeless = 1.7;
  std::ranges::stable_sort(methods, {}, &Method::cycles);
  const double limit = methods.front().cycles * kHopeless;
  const std::string first = methods.front().name;
  std::erase_if(methods, [&](const Method& method) { return method.cycles > limit; });
  std::stable_partition(methods.begin(), methods.end(), [&](const Method& method) {
    return method.name.starts_with(first) || std::isdigit(method.name.back()) != 0;
  });
  methods.resize(std::min(methods.size(), kMostCandidates));
}

/// Layers with the same text have the same methods.
std::string shape_text(const Convolution& conv, const Methods& methods) {
  const kernels::Window& w = conv.window;
  std::string text =
      fmt::format("{}x{}x{}x{} to {}x{}x{}, kernel {}x{}", w.batch, w.channels, w.y.input,
                  w.x.input, conv.filters(), w.y.output, w.x.output, w.y.kernel, w.x.kernel);
  if (w.y.stride * w.x.stride > 1) text += fmt::format(", stride {}x{}", w.y.stride, w.x.stride);
  if (w.y.dilation * w.x.dilation > 1)
    text += fmt::format(", dilation {}x{}", w.y.dilation, w.x.dilation);
  if (conv.groups > 1) text += fmt::format(", {} groups", conv.groups);
  if (!conv.prologue_type.empty()) text += ", prologue";
  std::set<std::string> allowed;
  for (const Method& method : methods) {
    if (!method.needs.empty() && allowed.insert(method.needs).second) text += ", " + method.needs;
  }
  return text;
}

}  // namespace

int even_bands(int wanted, int most) {
  const int bands = wanted > 2 ? (wanted + 1) / 4 * 4 : wanted;
  return std::clamp(bands, 1, most);
}

int tasks_per_band(int64_t macs, int bands, int blocks) {
  constexpr int64_t kWantedTasks = 32;
  const int64_t tasks = std::min(kWantedTasks, macs / kLeastTaskMacs);
  return static_cast<int>(std::clamp<int64_t>(tasks / bands, 1, blocks));
}

int most_split(int64_t macs, int tasks, int possible) {
  constexpr int64_t kMostTasks = 128;
  const int64_t wanted = std::min(kMostTasks, macs / kLeastTaskMacs) / tasks;
  return static_cast<int>(std::max<int64_t>(1, std::min<int64_t>(wanted, possible)));
}

ChosenMethod choose_method(const Convolution& conv, const Target& target, const Choices& choices) {
  Methods methods = methods_for(conv, target);
  std::string shape = shape_text(conv, methods);
  std::vector<std::string> names;
  for (const Method& method : methods) names.push_back(method.name);
  const auto winner = choices.winners.find(shape);
  const bool is_known = winner != choices.winners.end();
  auto chosen =
      is_known ? std::ranges::find(methods, winner->second, &Method::name) : methods.end();
  if (chosen == methods.end()) {
    shortlist(methods);
    chosen = methods.begin();
    if (!is_known && choices.trial < methods.size())
      chosen += static_cast<ptrdiff_t>(choices.trial);
  }
  Plan::Work work{conv.macs(), std::move(shape), chosen->name, std::move(names)};
  return {std::move(*chosen), std::move(work)};
}

}  // namespace quantc
