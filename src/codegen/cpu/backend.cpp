#include "codegen/cpu/layers.h"
#include "kernels/integer/winograd_transforms.h"
#include "ops/operator.h"

namespace quantc::codegen {
namespace {

using Family = target::LayerKernel::Family;

/// Whether no 16-bit sum of the tile's can overflow, whatever the input.
bool never_saturate(std::span<const int8_t> stored, int segment_length, const kernels::Tile& tile) {
  const int run = tile.int16_run;
  if (tile.operand_offset != 0) return std::ranges::find(stored, INT8_MIN) == stored.end();
  std::vector<FilterSums> sums;
  for (size_t first = 0; first < stored.size(); first += segment_length) {
    sums.assign(segment_length / run + 2, {});
    for (int i = 0; i < segment_length; ++i) {
      const int8_t weight = stored[first + i];
      FilterSums& own = sums[kernels::int16_run_of(i, run)];
      own.positive += std::max<int>(weight, 0);
      own.negative -= std::min<int>(weight, 0);
      if (std::max(own.positive, own.negative) > kernels::kLargestRunSum) return false;
    }
  }
  return true;
}

/// The names of the target's multipliers that these weights would saturate.
std::set<std::string> saturated_multipliers(const Convolution& conv, const target::Target& target) {
  std::set<std::string> names;
  std::vector<int8_t> stored;
  for (const target::Multiplier& multiplier : target.multipliers) {
    if (multiplier.tile.int16_run == 0) continue;
    if (stored.empty()) stored = conv.stored_weights();
    if (!never_saturate(stored, conv.segment_taps() * conv.group_channels(), multiplier.tile))
      names.insert(multiplier.name);
  }
  return names;
}

int64_t largest_sum(const Convolution& conv) {
  int64_t largest = 0;
  for (int filter = 0; filter < conv.filters; ++filter) {
    const FilterSums sums = FilterSums::of(conv.filter(filter));
    largest = std::max({largest, sums.positive, sums.negative});
  }
  return UINT8_MAX * largest;
}

/// Whether each sum of 16-bit data, with its bias, fits 32 bits for every input.
bool word_sums_fit(const Convolution& conv) {
  const IntLayer layer = IntLayer::of(*conv.layer);
  const int64_t below = layer.input_zero_point;
  const int64_t above = UINT16_MAX - below;
  for (int filter = 0; filter < conv.filters; ++filter) {
    const FilterSums sums = FilterSums::of(conv.filter(filter));
    const int64_t bias = layer.bias->constant()->values<int32_t>()[filter];
    if (bias + above * sums.positive + below * sums.negative > INT32_MAX ||
        bias - below * sums.positive - above * sums.negative < INT32_MIN)
      return false;
  }
  return true;
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const target::Target& target)
      : Backend(target, {.least_pixel_bytes = 1,
                         .kernel_folder = "integer",
                         .isa = "Isa",
                         .runtime_folder = "runtime",
                         .runtime_namespace = "QUANTC_KERNELS",
                         .has_streams = false}) {}

  target::Candidates candidates(const Convolution& conv) const override {
    const std::set<std::string> saturated = saturated_multipliers(conv, target());
    const int64_t largest = largest_sum(conv);
    const target::Multiplier& fastest = target().multipliers.back();
    const bool takes_words = conv.is_wide && word_sums_fit(conv);
    target::Candidates allowed;
    for (target::Candidate& one : target::processor_candidates(conv, target())) {
      target::LayerKernel& kernel = one.kernel;
      if (kernel.takes_words) {
        if (!takes_words) continue;
        one.needs = "sums fit";
      } else if (kernel.family == Family::kWinograd) {
        if (largest >= (kernel.patch == 2 ? kernels::kSumLimit<kernels::Winograd<2>>
                                          : kernels::kSumLimit<kernels::Winograd<4>>))
          continue;
        one.needs = fmt::format("exact F({},3)", kernel.patch);
      } else if (conv.is_depthwise()) {
        // With signed operands the order of the weights does not matter, so they suit this layout
        // too.
        if (fastest.tile.operand_offset != 0 && !saturated.contains(fastest.name))
          kernel.multiplier = fastest;
      } else if (kernel.multiplier.tile.int16_run > 0) {
        if (saturated.contains(kernel.multiplier.name)) continue;
        one.needs = "safe " + kernel.multiplier.name;
      }
      allowed.push_back(one);
    }
    return allowed;
  }

  LayerCall lower_layer(Lowering& to, const LayerJob& job) const override {
    if (job.kernel.family == Family::kDirect) return lower_direct(to, job);
    if (job.kernel.family == Family::kSliding) return lower_sliding(to, job);
    return job.kernel.family == Family::kDepthwise ? lower_depthwise(to, job)
                                                   : lower_winograd(to, job);
  }

  void lower_step(Lowering& to, const Step& step) const override {
    if (step.kind == StepKind::kMatMul) return lower_banded_product(to, step);
    if (step.kind == StepKind::kAttention) return lower_attention(to, step);
    if (step.node().op == "DynamicQuantizeLinear") return lower_dynamic_range(to, step);
    to.add(step, operator_of(step.node()).kernel(step.node()));
  }

  std::string emit_layers(const Program& program, const std::string& prefix) const override {
    return emit_cpu_layers(program, target(), prefix);
  }

  BuildRules build_rules() const override {
    BuildRules rules{{"-O2", "-w"}, {"-O3", "-w"}};
    std::ranges::copy(target().flags, std::back_inserter(rules.layer_flags));
    rules.library_flags = {"-fno-exceptions", "-fno-rtti"};
    rules.has_static_runner = true;
    return rules;
  }
};

}  // namespace

std::unique_ptr<Backend> cpu_backend(const target::Target& target) {
  return std::make_unique<CpuBackend>(target);
}

CppName epilogue_type(const Lowering& to, const LayerJob& job) {
  const Node& node = *job.conv.layer;
  const IntLayer layer = IntLayer::of(node);
  return {"Epilogue",
          to.output_type(node),
          layer.residual != nullptr ? stored_type(layer.residual) : "void",
          layer.output_terms != nullptr,
          layer.float_bias != nullptr,
          job.conv.is_wide && !job.kernel.takes_words ? "true" : ""};
}

}  // namespace quantc::codegen
