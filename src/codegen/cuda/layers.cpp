// The ways to run an integer layer on a GPU.

#include "codegen/cuda/targets.h"
#include "codegen/layers/packing.h"
#include "kernels/cuda/layer_params.h"

namespace quantc {
namespace {

namespace cuda = kernels::cuda;
using kernels::ceil_div;
using kernels::round_up;

/// How a kernel wants its weights: [group][step][column][step_bytes].
struct GpuPacking {
  int tap_length;
  int step_bytes;
  int filter_multiple;
  bool permutes;
};

class GpuLayer {
 public:
  cuda::LayerParams params;

  GpuLayer(const Convolution& conv, int groups, const GpuPacking& packing)
      : params{{conv.window, conv.input_step},
               conv.epilogue,
               conv.group_channels(),
               conv.filters() / groups,
               round_up(conv.filters() / groups, packing.filter_multiple),
               cuda::Divisor(groups),
               cuda::Divisor(packing.tap_length),
               cuda::Divisor(),
               cuda::Divisor(),
               ceil_div(copies_needed(conv) * conv.window.taps() * packing.tap_length,
                        packing.step_bytes)},
        conv_(conv),
        packing_(packing) {}

  int pixels() const { return params.patches.pixels(); }

  LayerKernel kernel(Plan& plan, const std::string& header, std::string name, int tasks,
                     size_t task_scratch_bytes = 0) const {
    KernelCall call{"cuda/" + header,
                    std::move(name),
                    nullptr,
                    params_as_bytes(params),
                    tasks,
                    task_scratch_bytes,
                    {}};
    return {std::move(call), plan.add_constant(packed()), params.group_filters,
            params.padded_filters};
  }

 private:
  std::vector<int8_t> packed() const {
    const std::vector<int8_t> stored = stored_weights(conv_);
    const size_t depth = stored.size() / conv_.filters();
    const size_t step_bytes = packing_.step_bytes;
    const size_t whole_step = params.padded_filters * step_bytes;
    std::vector<int8_t> bytes(whole_step * params.steps * params.groups.value());
    for (int group = 0; group < params.groups.value(); ++group) {
      for (int column = 0; column < params.padded_filters; ++column) {
        const int filter = packing_.permutes ? cuda::filter_in_column(column) : column;
        if (filter >= params.group_filters) continue;
        const int8_t* weights = &stored[(group * params.group_filters + filter) * depth];
        int8_t* first = &bytes[whole_step * params.steps * group + column * step_bytes];
        for (size_t i = 0; i < depth; ++i) {
          const size_t k =
              i / params.group_channels * packing_.tap_length + i % params.group_channels;
          first[k / step_bytes * whole_step + k % step_bytes] = weights[i];
        }
      }
    }
    return bytes;
  }

  const Convolution& conv_;
  GpuPacking packing_;
};

/// The estimates below are in a multiprocessor's cycles. They come from the data sheets' rates and
/// from instruction counts, and only need to rank a layer's methods.
constexpr double kLaunchCycles = 3000;
constexpr double kMemoryLatency = 400;
constexpr double kInstructionsPerCycle = 96;

/// For a kernel whose threads each run `instructions`, and wait for memory `waits` times in turn.
double cycles_of_threads(int64_t threads, double instructions, double waits, int cores) {
  const double busy = static_cast<double>(ceil_div<int64_t>(threads, cuda::kBlockThreads * cores)) *
                      cuda::kBlockThreads * instructions / kInstructionsPerCycle;
  return kLaunchCycles + std::max(busy, waits * kMemoryLatency);
}

Methods gpu_depthwise_methods(const Convolution& conv, int cores) {
  GpuLayer layer(conv, 1, {1, 4, cuda::kRun, false});
  const int runs = layer.params.padded_filters / cuda::kRun;
  layer.params.filter_blocks = cuda::Divisor(runs);
  Methods methods;
  for (const int pixels : {1, 4}) {
    const int threads = ceil_div(layer.pixels(), pixels) * runs;
    const int steps = layer.params.steps;
    methods.push_back(
        {fmt::format("depthwise {}", pixels),
         cycles_of_threads(threads, 80 + 50 * steps + pixels * (120 + 70 * steps), steps, cores),
         [=, &conv](Plan& plan) {
           return layer.kernel(plan, "depthwise.h",
                               fmt::format("depthwise<{}, {}>", pixels, conv.output_type), threads);
         }});
  }
  return methods;
}

Method dp4a_method(const Convolution& conv, int cores) {
  GpuLayer layer(conv, conv.groups, {round_up(conv.group_channels(), 4), 4, cuda::kRun, false});
  const int runs = layer.params.padded_filters / cuda::kRun;
  layer.params.filter_blocks = cuda::Divisor(runs);
  const int threads = layer.pixels() * conv.groups * runs;
  const double steps = layer.params.steps;
  return {"dp4a 8",
          cycles_of_threads(threads, 200 + 25 * conv.window.taps() + 30 * steps, steps / 2, cores),
          [=, &conv](Plan& plan) {
            return layer.kernel(plan, "dp4a_conv.h", fmt::format("dp4a_conv<{}>", conv.output_type),
                                threads);
          }};
}

/// The widest copy that every group of every pixel is aligned for, or 0.
int copy_width(const Convolution& conv) {
  const int64_t offsets =
      conv.input_offset | conv.input_step | (conv.groups > 1 ? conv.group_channels() : 0);
  for (const int width : {16, 8, 4}) {
    if (offsets % width == 0) return width;
  }
  return 0;
}

struct GpuTile {
  int rows;
  int columns;

  int sums() const { return rows * columns; }
};

double mma_cycles(GpuTile tile, int width, int blocks, int steps, int splits, int cores) {
  constexpr double kMacsPerCycle = 2048;
  constexpr double kBytesPerCycle = 32;  // from the second-level cache
  const double step =
      std::max({tile.sums() * cuda::kStepBytes / kMacsPerCycle,
                (tile.rows + tile.columns) * cuda::kStepBytes / kBytesPerCycle,
                12.0 * tile.rows * cuda::kStepBytes / width / kInstructionsPerCycle});
  const double moving_sums = splits > 1 ? 4 * tile.sums() / kBytesPerCycle : 0;
  const double block = ceil_div(steps, splits) * step + moving_sums + 2 * kMemoryLatency +
                       14 * tile.sums() / kInstructionsPerCycle;
  const double gathering = splits > 1 ? 3 * kMemoryLatency + (splits - 1) * moving_sums : 0;
  return kLaunchCycles + ceil_div(blocks, cores) * block + gathering;
}

void add_mma_methods(const Convolution& conv, int width, int cores, Methods& methods) {
  GpuLayer layer(
      conv, conv.groups,
      {round_up(conv.group_channels(), width), cuda::kStepBytes, cuda::kWarpFilters, true});
  const int steps = layer.params.steps;
  for (const GpuTile tile : {GpuTile{128, 128}, {128, 64}, {64, 64}, {128, 32}}) {
    // Narrow copies need more addresses than the registers hold beside the largest tile.
    if (tile.columns == 128 && width < 16) continue;
    const int across = ceil_div(layer.params.padded_filters, tile.columns);
    const int tiles = ceil_div(layer.pixels(), tile.rows) * conv.groups * across;
    layer.params.filter_blocks = cuda::Divisor(across);
    for (const int splits : {1, 2, 3, 4, 6, 8, 12}) {
      if (splits > 1 && (2 * splits > steps || tiles * splits > cuda::kMostSplitTiles)) break;
      layer.params.splits = cuda::Divisor(splits);
      const std::string name =
          fmt::format("mma_conv<{}, {}, {}, {}>", tile.rows, tile.columns, width, conv.output_type);
      methods.push_back({fmt::format("mma {}x{}{}", tile.rows, tile.columns,
                                     splits > 1 ? fmt::format(" split {}", splits) : ""),
                         mma_cycles(tile, width, tiles * splits, steps, splits, cores),
                         [=](Plan& plan) {
                           return layer.kernel(plan, "conv.h", name, tiles * splits,
                                               splits > 1 ? sizeof(int32_t) * tile.sums() : 0);
                         },
                         fmt::format("aligned to {}", width)});
    }
  }
}

}  // namespace

Methods gpu_methods(const Convolution& conv, const GpuChoice& gpu) {
  const int cores = typical_cores(gpu);
  if (conv.groups > 1 && conv.group_channels() == 1 && conv.group_filters() == 1)
    return gpu_depthwise_methods(conv, cores);
  Methods methods{dp4a_method(conv, cores)};
  if (const int width = copy_width(conv); width > 0) add_mma_methods(conv, width, cores, methods);
  return methods;
}

}  // namespace quantc
