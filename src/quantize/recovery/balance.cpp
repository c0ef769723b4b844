#include "quantize/recovery/balance.h"

#include <cmath>
#include <numeric>

#include "quantize/recovery/channel_ranges.h"
#include "quantize/write/integer_gates.h"

namespace quantc::quantization {
namespace {

constexpr int kBalanceRounds = 40;

/// One channel of a tensor that is rounded.
struct Member {
  size_t link;
  size_t gate_link;
  double below;  ///< How far it reaches from zero.
  double above;
  double cost;  ///< At the outputs, of a unit of squared step.

  double channel_scale(const std::vector<double>& channel_scales) const {
    return channel_scales[link] * channel_scales[gate_link];
  }
};
/// The channels that share a scale.
using Group = std::vector<Member>;

void add_members(const ScalingProblem& problem, const Value* value,
                 const std::vector<double>& sensitivities, double headroom, Group& group) {
  constexpr double kLeastActivity = 0.01;
  const std::string& name = value->name();
  const bool has_twin = problem.scheme.runtime.needs_integer_gates &&
                        problem.annotation.takes_channel_scales.contains(value);
  const ChannelStatistics& tensor = problem.tensors.at(name);
  const std::vector<size_t> links = problem.links.of(name);
  const std::vector<size_t> gate_links = problem.links.of_gate(name);
  Group own;
  double mean_noise = 0;
  const std::vector<ValueRange> ranges = cautious_channel_ranges(tensor, sensitivities);
  for (size_t c = 0; c < links.size(); ++c) {
    const double activity = std::max(kLeastActivity, tensor.nonzero(c) / tensor.values_per_channel);
    const Member& member = own.emplace_back(Member{links[c], gate_links[c], -ranges[c].low,
                                                   ranges[c].high, sensitivities[c] * activity});
    mean_noise +=
        member.cost * std::pow(member.below + member.above, 2) / static_cast<double>(links.size());
  }
  const ValueRange whole = tensor.whole.extremes;
  for (size_t c = 0; mean_noise > 0 && c < own.size(); ++c) {
    Member& member = own[c];
    const double room = std::sqrt(headroom * mean_noise / std::max(sensitivities[c], 1e-200)) /
                        (double{whole.high} - whole.low);
    // No channel needs more room than it has without channel scales.
    member.below = std::min<double>(std::hypot(member.below, room * whole.low), -whole.low);
    member.above = std::min<double>(std::hypot(member.above, room * whole.high), whole.high);
    if (has_twin) member.below *= kTwinReach;  // its rounding is the coarser one
    group.push_back(member);
  }
}

std::map<size_t, Group> find_groups(const ScalingProblem& problem, double headroom) {
  std::map<size_t, Group> groups;
  for (const Point& point : problem.annotation.points) {
    const std::string& name = point.value->name();
    const auto sensitivities = problem.sensitivities.find(name);
    const ChannelStatistics& tensor = problem.tensors.at(name);
    if (point.observed && !problem.recipe.wide.contains(name) && tensor.is_ordinary() &&
        sensitivities != problem.sensitivities.end())
      add_members(problem, point.value, sensitivities->second, headroom, groups[point.group]);
  }
  return groups;
}

std::vector<bool> find_free_links(const ScalingProblem& problem,
                                  std::initializer_list<ScaleRole> roles) {
  std::vector<bool> free(problem.links.count(), true);
  free[ScaleLinks::kFixed] = false;
  for (const Node& node : problem.graph.nodes()) {
    const std::string& name = node.output()->name();
    const ScaleRole role = problem.links.role(name);
    const auto tensor = problem.tensors.find(name);
    const bool is_barred =
        (starts_scales(role) && std::ranges::count(roles, role) == 0) ||
        (role == ScaleRole::kActivation &&
         !problem.annotation.takes_channel_scales.contains(node.output())) ||
        (role == ScaleRole::kBranch && !problem.annotation.branches.contains(node.output())) ||
        (tensor != problem.tensors.end() && !tensor->second.is_ordinary()) ||
        problem.recipe.kept_float.contains(name) || problem.recipe.rescaling.shifts.contains(name);
    if (!is_barred) continue;
    for (const size_t link : problem.links.of(name)) free[link] = false;
  }
  return free;
}

/// A group's noise is its squared width times the sum of cost / channel scale^2. Adds how much that
/// falls and rises with the logarithm of each channel scale.
void add_slopes(const Group& group, const std::vector<double>& channel_scales, double norm,
                std::vector<double>& falls, std::vector<double>& rises) {
  double cost = 0;
  for (const Member& member : group)
    cost += member.cost / std::pow(member.channel_scale(channel_scales), 2);
  double width = 0;
  std::vector<double> widens(group.size());
  for (const auto side : {&Member::below, &Member::above}) {
    std::vector<double> powers;
    for (const Member& member : group)
      powers.push_back(member.*side * member.channel_scale(channel_scales));
    const double largest = std::ranges::max(powers);
    if (largest == 0) continue;
    for (double& power : powers) power = std::pow(power / largest, norm);
    const double sum = std::accumulate(powers.begin(), powers.end(), 0.0);
    const double reach = largest * std::pow(sum, 1 / norm);
    for (size_t i = 0; i < group.size(); ++i) widens[i] += reach * powers[i] / sum;
    width += reach;
  }
  for (size_t i = 0; i < group.size(); ++i) {
    for (const size_t link : {group[i].link, group[i].gate_link}) {
      falls[link] += group[i].cost * std::pow(width / group[i].channel_scale(channel_scales), 2);
      rises[link] += cost * width * widens[i];
    }
  }
}

std::vector<int8_t> solve_scale_steps(const std::map<size_t, Group>& groups,
                                      const std::vector<bool>& free, double norm) {
  constexpr double kStride =
      0.8;  // short of a whole one, as two channel scales may move one channel
  const double most = std::exp2(double{kMostScaleSteps} / kScaleStepsPerOctave);
  std::vector<double> channel_scales(free.size(), 1);
  for (int round = 0; round < kBalanceRounds; ++round) {
    std::vector<double> falls(channel_scales.size());
    std::vector<double> rises(channel_scales.size());
    for (const auto& [index, group] : groups) {
      if (!group.empty()) add_slopes(group, channel_scales, norm, falls, rises);
    }
    for (size_t link = 0; link < channel_scales.size(); ++link) {
      const double ratio = falls[link] / rises[link];
      if (free[link] && std::isnormal(ratio))
        channel_scales[link] = std::clamp(
            channel_scales[link] * std::pow(ratio, kStride / (norm + 2)), 1 / most, most);
    }
  }
  std::vector<int8_t> steps(channel_scales.size());
  std::ranges::transform(channel_scales, steps.begin(), [](double channel_scale) {
    return static_cast<int8_t>(std::lrint(std::log2(channel_scale) * kScaleStepsPerOctave));
  });
  return steps;
}

}  // namespace

bool balance_channel_scales(const ScalingProblem& problem, std::initializer_list<ScaleRole> roles,
                            BalanceSettings settings, Rescaling& rescaling) {
  const std::vector<int8_t> steps = solve_scale_steps(
      find_groups(problem, settings.headroom), find_free_links(problem, roles), settings.norm);
  bool added = false;
  for (const Node& node : problem.graph.nodes()) {
    const std::string& name = node.output()->name();
    if (!starts_scales(problem.links.role(name))) continue;
    std::vector<int8_t> own;
    for (const size_t link : problem.links.of(name)) own.push_back(steps[link]);
    if (std::ranges::count(own, 0) == std::ssize(own)) continue;
    rescaling.channel_scales[name] = std::move(own);
    added = true;
  }
  return added;
}

}  // namespace quantc::quantization
