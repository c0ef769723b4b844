// The ways to run an integer layer on a GPU.

#include "codegen/cuda/kernels.h"
#include "kernels/cuda/layer_params.h"

namespace quantc::codegen {
namespace {

namespace cuda = kernels::cuda;
using Family = target::LayerKernel::Family;
using kernels::ceil_div;
using kernels::round_up;

/// The widest copy that every group of every pixel is aligned for, or 0.
int copy_width(const Convolution& conv) {
  const Dims offsets{conv.input_origin, conv.input_stride,
                     conv.groups > 1 ? conv.group_channels() : 0};
  for (const int width : {16, 8, 4}) {
    if (std::ranges::all_of(
            offsets, [&](const Dim& offset) { return offset.exact_quotient(width).has_value(); }))
      return width;
  }
  return 0;
}

/// The same layer on pixels that each hold several of a row's, where its stride allows. An image's
/// few channels then move in wider copies.
std::optional<Convolution> with_folded_pixels(const Convolution& conv) {
  const kernels::WindowAxis& x = conv.window.x;
  const auto pixel = static_cast<int>(conv.input_stride.extent());
  if ((pixel != 4 && pixel != 8) || !conv.dims.x.input.is_known()) return std::nullopt;
  int fold = 16 / pixel;
  const auto suits = [&] {
    return x.stride % fold == 0 && x.input % fold == 0 &&
           conv.input_origin.exact_quotient(int64_t{fold} * pixel);
  };
  while (fold > 1 && !suits()) fold /= 2;
  if (fold <= 1 || conv.groups > 1 || x.dilation > 1) return std::nullopt;
  std::optional<Convolution> folded = conv;
  kernels::Window& w = folded->window;
  const int skipped = round_up(x.pad_begin, fold) - x.pad_begin;
  folded->dims.channels = folded->input_stride = w.channels = fold * pixel;
  w.x = {x.input / fold,           x.output, ceil_div(skipped + x.kernel, fold),
         x.stride / fold,          1,        ceil_div(x.pad_begin, fold),
         ceil_div(x.pad_end, fold)};
  folded->dims.x = {w.x.input, w.x.output, w.x.kernel, w.x.stride, 1, w.x.pad_begin, w.x.pad_end};
  folded->weights.assign(size_t{1} * conv.filters * w.channels * w.taps(), 0);
  for (size_t i = 0; i < conv.weights.size(); ++i) {
    const size_t column = skipped + i % x.kernel;
    const size_t row = i / x.kernel % w.y.kernel;
    const size_t channel = i % conv.depth() / conv.window.taps() + column % fold * pixel;
    const size_t plane = i / conv.depth() * w.channels + channel;
    folded->weights[(plane * w.y.kernel + row) * w.x.kernel + column / fold] = conv.weights[i];
  }
  return folded;
}

/// How a kernel divides a layer. Its weights are [group][step][filter][step_bytes].
struct Division {
  cuda::LayerParams params;
  int step_bytes;
  int tasks_across;  ///< For each tile of pixels: blocks on the tensor cores, and otherwise
                     ///< threads.
  int tasks;         ///< At the usual shape.
};

Division divide(const Convolution& conv, const target::LayerKernel& kernel) {
  const bool is_mma = kernel.family == Family::kMma;
  const bool is_depthwise = kernel.family == Family::kGpuDepthwise;
  const int groups = is_depthwise ? 1 : conv.groups;
  const int tap_length =
      is_depthwise ? 1
                   : round_up(conv.group_channels(), std::max(is_mma ? copy_width(conv) : 0, 4));
  const int step_bytes = is_mma ? cuda::kStepBytes : 4;
  const int padded_filters = round_up(conv.filters / groups, is_mma ? 2 * cuda::kRun : cuda::kRun);
  const int across = ceil_div(padded_filters, kernel.columns);
  return {{{conv.window, 0},
           {},
           conv.group_channels(),
           conv.filters / groups,
           padded_filters,
           cuda::Divisor(groups),
           cuda::Divisor(tap_length),
           cuda::Divisor(across),
           cuda::Divisor(kernel.splits),
           ceil_div(conv.copies * conv.window.taps() * tap_length, step_bytes)},
          step_bytes,
          groups * across * kernel.splits,
          ceil_div(conv.pixels(), kernel.rows) * groups * across * kernel.splits};
}

std::vector<int8_t> packed_weights(const Convolution& conv, const Division& division,
                                   size_t slack_bytes) {
  const cuda::LayerParams& p = division.params;
  const std::vector<int8_t> stored = conv.stored_weights();
  const size_t depth = stored.size() / conv.filters;
  const size_t step_bytes = division.step_bytes;
  const size_t whole_step = p.padded_filters * step_bytes;
  const size_t whole_group = whole_step * p.steps;
  std::vector<int8_t> bytes(whole_group * p.groups.value() + slack_bytes);
  for (int group = 0; group < p.groups.value(); ++group) {
    for (int filter = 0; filter < p.group_filters; ++filter) {
      const int8_t* weights = &stored[(group * p.group_filters + filter) * depth];
      int8_t* first = &bytes[whole_group * group + filter * step_bytes];
      for (size_t i = 0; i < depth; ++i) {
        const size_t k = i / p.group_channels * p.tap_length.value() + i % p.group_channels;
        first[k / step_bytes * whole_step + k % step_bytes] = weights[i];
      }
    }
  }
  return bytes;
}

CppName layer_output_type(const Lowering& to, const Node& node) {
  const IntLayer layer = IntLayer::of(node);
  const bool has_wide_residual = layer.residual != nullptr && is_wide(layer.residual->dtype());
  if (!is_wide(layer.data->dtype()) && !has_wide_residual) return to.output_type(node);
  return {"WideLayer", to.output_type(node), is_wide(layer.data->dtype()),
          has_wide_residual ? "uint16_t" : "uint8_t"};
}

/// Empty if there is none.
std::string prologue_type(const Convolution& conv) {
  if (conv.prologue == nullptr) return "";
  const Value* gate = prologue_operands(*conv.prologue).gate;
  return gate != nullptr ? CppName("Gate", stored_type(gate)).text() : "Rescale";
}

/// The estimates below are in a multiprocessor's cycles. They come from the data sheets' rates and
/// from instruction counts, and only need to rank a layer's kernels.
constexpr double kLaunchCycles = 3000;
constexpr double kMemoryLatency = 400;
constexpr double kInstructionsPerCycle = 96;
constexpr double kPrologueInstructions = 9;  ///< For each byte.

/// For a kernel whose threads each run `instructions`, and wait for memory `waits` times in turn.
double cycles_of_threads(int64_t threads, double instructions, double waits, int cores) {
  const double busy = static_cast<double>(ceil_div<int64_t>(threads, cuda::kBlockThreads * cores)) *
                      cuda::kBlockThreads * instructions / kInstructionsPerCycle;
  return kLaunchCycles + std::max(busy, waits * kMemoryLatency);
}

double mma_cycles(const Convolution& conv, const target::LayerKernel& tile, int blocks, int steps,
                  int cores) {
  const double instructions_for_byte =
      12.0 / copy_width(conv) + (conv.prologue != nullptr ? kPrologueInstructions : 0);
  const int sums = tile.rows * tile.columns;
  const int splits = tile.splits;
  constexpr double kMacsPerCycle = 2048;
  constexpr double kBytesPerCycle = 32;  // from the second-level cache
  const double step =
      std::max({sums * cuda::kStepBytes / kMacsPerCycle,
                (tile.rows + tile.columns) * cuda::kStepBytes / kBytesPerCycle,
                instructions_for_byte * tile.rows * cuda::kStepBytes / kInstructionsPerCycle});
  const double moving_sums = splits > 1 ? 4 * sums / kBytesPerCycle : 0;
  const double block = ceil_div(steps, splits) * step + moving_sums + 2 * kMemoryLatency +
                       14 * sums / kInstructionsPerCycle;
  const double gathering = splits > 1 ? 3 * kMemoryLatency + (splits - 1) * moving_sums : 0;
  return kLaunchCycles + ceil_div(blocks, cores) * block + gathering;
}

void add_mma_candidates(const Convolution& given, int cores, target::Candidates& candidates) {
  const auto folded = with_folded_pixels(given);
  const Convolution& conv = folded ? *folded : given;
  const int width = copy_width(conv);
  std::vector<std::array<int, 2>> tiles{{128, 64}, {64, 64}, {128, 32}};
  // Narrow copies and prologues need more registers than a larger tile leaves.
  if (width == 16 && conv.prologue == nullptr) tiles.push_back({128, 128});
  for (const auto& [rows, columns] : tiles) {
    for (const int splits : {1, 2, 3, 4, 6, 8, 12}) {
      const target::LayerKernel kernel{
          .family = Family::kMma, .rows = rows, .columns = columns, .splits = splits};
      const Division division = divide(conv, kernel);
      const int steps = division.params.steps;
      if (splits > 1 && (2 * splits > steps || division.tasks > cuda::kMostSplitTiles)) break;
      candidates.push_back({kernel, mma_cycles(conv, kernel, division.tasks, steps, cores),
                            fmt::format("aligned to {}", copy_width(given))});
    }
  }
}

}  // namespace

target::Candidates gpu_candidates(const Convolution& conv, int cores) {
  target::Candidates candidates;
  if (conv.is_depthwise()) {
    for (const int pixels : {1, 4}) {
      const target::LayerKernel kernel{Family::kGpuDepthwise, pixels, cuda::kRun};
      const Division division = divide(conv, kernel);
      const int steps = division.params.steps;
      candidates.push_back(
          {kernel, cycles_of_threads(division.tasks, 80 + 50 * steps + pixels * (120 + 70 * steps),
                                     steps, cores)});
    }
    return candidates;
  }
  const target::LayerKernel kernel{Family::kDp4a, 1, cuda::kRun};
  const Division division = divide(conv, kernel);
  const double steps = division.params.steps;
  const double step_instructions = 30 + (conv.prologue != nullptr ? 4 * kPrologueInstructions : 0);
  candidates.push_back(
      {kernel,
       cycles_of_threads(division.tasks, 200 + 25 * conv.window.taps() + step_instructions * steps,
                         steps / 2, cores)});
  if (copy_width(conv) > 0) add_mma_candidates(conv, cores, candidates);
  return candidates;
}

LayerCall lower_gpu_layer(Lowering& to, const LayerJob& job) {
  const target::LayerKernel& kernel = job.kernel;
  const bool is_mma = kernel.family == Family::kMma;
  const auto folded = is_mma ? with_folded_pixels(job.conv) : std::nullopt;
  const Convolution& conv = folded ? *folded : job.conv;
  const Division division = divide(conv, kernel);
  Sized<cuda::LayerParams> p{division.params};
  p.set(p->patches.window, conv.dims.sized());
  p.set(p->patches.input_stride, conv.input_stride);
  p.set(p->epilogue, job.epilogue);
  p.set(p->prologue, job.prologue);
  const Dim tasks = ceil_div(conv.open_pixels(), kernel.rows) * division.tasks_across;
  const CppName output = layer_output_type(to, *conv.layer);
  const int scratch = kernel.splits > 1 ? 4 * kernel.rows * kernel.columns : 0;
  const KernelCall call =
      is_mma ? to.kernel("conv.h",
                         {"mma_conv", kernel.rows, kernel.columns, copy_width(conv), output,
                          prologue_type(conv)},
                         p, tasks, scratch)
      : kernel.family == Family::kDp4a
          ? to.kernel("dp4a_conv.h", {"dp4a_conv", output, prologue_type(conv)}, p, tasks)
          : to.kernel("depthwise.h", {"depthwise", kernel.rows, output}, p, tasks);
  const size_t slack = is_mma ? cuda::kMostTileColumns * cuda::kStepBytes : 0;
  return {call, to.program.add_constant(packed_weights(conv, division, slack)), p->group_filters,
          p->padded_filters};
}

}  // namespace quantc::codegen
