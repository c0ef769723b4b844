#include "codegen/plan/choice.h"

#include <algorithm>
#include <set>

namespace quantc::codegen {
namespace {

/// Leaves what is worth timing, the likeliest first. Tuning builds a library for each rank, so
/// there are few, and the usual bands of every kernel that stands a chance come before other bands.
void shortlist(target::Candidates& candidates) {
  constexpr size_t kMostCandidates = 8;
  constexpr double kHopeless = 1.7;
  std::ranges::stable_sort(candidates, {}, &target::Candidate::cycles);
  const target::Candidate best = candidates.front();
  std::erase_if(candidates,
                [&](const target::Candidate& one) { return one.cycles > best.cycles * kHopeless; });
  std::stable_partition(candidates.begin(), candidates.end(), [&](target::Candidate one) {
    return std::exchange(one.kernel.band, 1) == 1 || one.kernel.name() == best.kernel.name();
  });
  if (candidates.size() > kMostCandidates) candidates.resize(kMostCandidates);
}

/// Tuning logs hold it, so it keeps its meaning.
std::string shape_text(const Convolution& conv, const target::Candidates& candidates) {
  const kernels::Window& w = conv.window;
  std::string text =
      fmt::format("{}x{}x{}x{} to {}x{}x{}, kernel {}x{}", w.batch, w.channels, w.y.input,
                  w.x.input, conv.filters, w.y.output, w.x.output, w.y.kernel, w.x.kernel);
  if (w.y.stride * w.x.stride > 1) text += fmt::format(", stride {}x{}", w.y.stride, w.x.stride);
  if (w.y.dilation * w.x.dilation > 1)
    text += fmt::format(", dilation {}x{}", w.y.dilation, w.x.dilation);
  if (conv.groups > 1) text += fmt::format(", {} groups", conv.groups);
  if (conv.prologue != nullptr) text += ", prologue";
  if (conv.is_wide) text += ", 16 bits";
  std::set<std::string> allowed;
  for (const target::Candidate& one : candidates) {
    if (!one.needs.empty() && allowed.insert(one.needs).second) text += ", " + one.needs;
  }
  return text;
}

}  // namespace

KernelChoice choose_kernel(const Convolution& conv, const Backend& backend,
                           const Choices& choices) {
  target::Candidates candidates = backend.candidates(conv);
  KernelChoice choice{{}, shape_text(conv, candidates), {}};
  const auto winner = choices.winners.find(choice.shape);
  const bool is_known = winner != choices.winners.end();
  std::optional<target::LayerKernel> logged;
  for (const target::Candidate& one : candidates) {
    choice.candidates.push_back(one.kernel.name());
    if (is_known && winner->second == choice.candidates.back()) logged = one.kernel;
  }
  shortlist(candidates);
  choice.kernel = logged.value_or(
      candidates[!is_known && choices.trial < candidates.size() ? choices.trial : 0].kernel);
  return choice;
}

}  // namespace quantc::codegen
