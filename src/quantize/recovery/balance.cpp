#include "quantize/recovery/balance.h"

#include <cmath>
#include <numeric>

#include "quantize/recovery/channel_ranges.h"

namespace quantc {
namespace {

constexpr int kBalanceRounds = 40;

/// One channel of a tensor that is rounded.
struct Member {
  size_t link;
  size_t gate_link;
  double below;  ///< How far it reaches from zero.
  double above;
  double cost;  ///< At the outputs, of a unit of squared step.

  double gain(const std::vector<double>& gains) const { return gains[link] * gains[gate_link]; }
};
/// The channels that share a grid.
using Grid = std::vector<Member>;

void add_members(const GainProblem& problem, const std::string& name,
                 const std::vector<double>& sensitivities, double headroom, Grid& grid) {
  constexpr double kLeastActivity = 0.01;
  const ChannelStatistics& tensor = problem.tensors.at(name);
  const std::vector<size_t> links = problem.links.of(name);
  const std::vector<size_t> gate_links = problem.links.of_gate(name);
  Grid own;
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
    // No channel needs more room than it has without gains.
    member.below = std::min<double>(std::hypot(member.below, room * whole.low), -whole.low);
    member.above = std::min<double>(std::hypot(member.above, room * whole.high), whole.high);
    grid.push_back(member);
  }
}

std::map<size_t, Grid> find_grids(const GainProblem& problem, double headroom) {
  std::map<size_t, Grid> grids;
  for (const Point& point : problem.annotation.points) {
    const std::string& name = point.value->name();
    const auto sensitivities = problem.sensitivities.find(name);
    const ChannelStatistics& tensor = problem.tensors.at(name);
    if (point.observed && tensor.is_ordinary() && sensitivities != problem.sensitivities.end())
      add_members(problem, name, sensitivities->second, headroom, grids[point.group]);
  }
  return grids;
}

std::vector<bool> find_free_links(const GainProblem& problem,
                                  std::initializer_list<GainRole> roles) {
  std::vector<bool> free(problem.links.count(), true);
  free[GainLinks::kFixed] = false;
  for (const Node& node : problem.graph.nodes()) {
    const std::string& name = node.output()->name();
    const GainRole role = problem.links.role(name);
    const auto tensor = problem.tensors.find(name);
    const bool is_barred = (starts_gains(role) && std::ranges::count(roles, role) == 0) ||
                           (role == GainRole::kActivation &&
                            !problem.annotation.open_to_gains.contains(node.output())) ||
                           (tensor != problem.tensors.end() && !tensor->second.is_ordinary()) ||
                           problem.recipe.kept_float.contains(name) ||
                           problem.recipe.rescaling.shifts.contains(name);
    if (!is_barred) continue;
    for (const size_t link : problem.links.of(name)) free[link] = false;
  }
  return free;
}

/// A grid's noise is its squared width times the sum of cost / gain^2. Adds how much that falls
/// and rises with the logarithm of each gain.
void add_slopes(const Grid& grid, const std::vector<double>& gains, double norm,
                std::vector<double>& falls, std::vector<double>& rises) {
  double cost = 0;
  for (const Member& member : grid) cost += member.cost / std::pow(member.gain(gains), 2);
  double width = 0;
  std::vector<double> widens(grid.size());
  for (const auto side : {&Member::below, &Member::above}) {
    std::vector<double> powers;
    for (const Member& member : grid) powers.push_back(member.*side * member.gain(gains));
    const double largest = std::ranges::max(powers);
    if (largest == 0) continue;
    for (double& power : powers) power = std::pow(power / largest, norm);
    const double sum = std::accumulate(powers.begin(), powers.end(), 0.0);
    const double reach = largest * std::pow(sum, 1 / norm);
    for (size_t i = 0; i < grid.size(); ++i) widens[i] += reach * powers[i] / sum;
    width += reach;
  }
  for (size_t i = 0; i < grid.size(); ++i) {
    for (const size_t link : {grid[i].link, grid[i].gate_link}) {
      falls[link] += grid[i].cost * std::pow(width / grid[i].gain(gains), 2);
      rises[link] += cost * width * widens[i];
    }
  }
}

std::vector<int8_t> solve_gain_steps(const std::map<size_t, Grid>& grids,
                                     const std::vector<bool>& free, double norm) {
  constexpr double kStride = 0.8;  // short of a whole one, as two gains may move one channel
  const double most = std::exp2(double{kMostGainSteps} / kGainStepsPerOctave);
  std::vector<double> gains(free.size(), 1);
  for (int round = 0; round < kBalanceRounds; ++round) {
    std::vector<double> falls(gains.size());
    std::vector<double> rises(gains.size());
    for (const auto& [group, grid] : grids) {
      if (!grid.empty()) add_slopes(grid, gains, norm, falls, rises);
    }
    for (size_t link = 0; link < gains.size(); ++link) {
      const double ratio = falls[link] / rises[link];
      if (free[link] && std::isnormal(ratio))
        gains[link] =
            std::clamp(gains[link] * std::pow(ratio, kStride / (norm + 2)), 1 / most, most);
    }
  }
  std::vector<int8_t> steps(gains.size());
  std::ranges::transform(gains, steps.begin(), [](double gain) {
    return static_cast<int8_t>(std::lrint(std::log2(gain) * kGainStepsPerOctave));
  });
  return steps;
}

}  // namespace

bool balance_gains(const GainProblem& problem, std::initializer_list<GainRole> roles,
                   BalanceSettings settings, Rescaling& rescaling) {
  const std::vector<int8_t> steps = solve_gain_steps(
      find_grids(problem, settings.headroom), find_free_links(problem, roles), settings.norm);
  bool added = false;
  for (const Node& node : problem.graph.nodes()) {
    const std::string& name = node.output()->name();
    if (!starts_gains(problem.links.role(name))) continue;
    std::vector<int8_t> own;
    for (const size_t link : problem.links.of(name)) own.push_back(steps[link]);
    if (std::ranges::count(own, 0) == std::ssize(own)) continue;
    rescaling.gains[name] = std::move(own);
    added = true;
  }
  return added;
}

}  // namespace quantc
