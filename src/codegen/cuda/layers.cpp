// The ways to run an integer layer on a GPU.

#include "codegen/cuda/targets.h"
#include "codegen/layers/packing.h"
#include "kernels/cuda/layer_params.h"

namespace quantc {
namespace {

namespace cuda = kernels::cuda;
using kernels::ceil_div;
using kernels::round_up;

/// How a kernel wants its weights: [group][step][filter][step_bytes].
struct GpuPacking {
  int tap_length;
  int step_bytes;
  int filter_multiple;
  int slack_bytes = 0;
};

class GpuLayer {
 public:
  cuda::LayerParams params;

  /// It refers to `conv`.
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

  int pixels() const { return params.patches.pixels; }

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
    const size_t whole_group = whole_step * params.steps;
    std::vector<int8_t> bytes(whole_group * params.groups.value() + packing_.slack_bytes);
    for (int group = 0; group < params.groups.value(); ++group) {
      for (int filter = 0; filter < params.group_filters; ++filter) {
        const int8_t* weights = &stored[(group * params.group_filters + filter) * depth];
        int8_t* first = &bytes[whole_group * group + filter * step_bytes];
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
  GpuLayer layer(conv, 1, {1, 4, cuda::kRun});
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
  GpuLayer layer(conv, conv.groups, {round_up(conv.group_channels(), 4), 4, cuda::kRun});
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

/// The same layer on pixels that each hold several of a row's, where its stride allows. An image's
/// few channels then move in wider copies.
std::shared_ptr<const Convolution> with_folded_pixels(const Convolution& conv) {
  const kernels::WindowAxis& x = conv.window.x;
  int fold = 16 / std::max(conv.input_step, 1);
  const auto suits = [&] {
    return x.stride % fold == 0 && x.input % fold == 0 &&
           conv.input_offset % (int64_t{fold} * conv.input_step) == 0;
  };
  while (fold > 1 && !suits()) fold /= 2;
  if (fold <= 1 || conv.groups > 1 || x.dilation > 1 ||
      (conv.input_step != 4 && conv.input_step != 8))
    return nullptr;
  auto folded = std::make_shared<Convolution>(conv);
  kernels::Window& w = folded->window;
  const int skipped = round_up(x.pad_begin, fold) - x.pad_begin;
  w.channels = folded->input_step = fold * conv.input_step;
  w.x = {x.input / fold,           x.output, ceil_div(skipped + x.kernel, fold),
         x.stride / fold,          1,        ceil_div(x.pad_begin, fold),
         ceil_div(x.pad_end, fold)};
  folded->weights.assign(size_t{1} * conv.filters() * w.channels * w.taps(), 0);
  for (size_t i = 0; i < conv.weights.size(); ++i) {
    const size_t column = skipped + i % x.kernel;
    const size_t row = i / x.kernel % w.y.kernel;
    const size_t channel = i % conv.depth() / conv.window.taps() + column % fold * conv.input_step;
    const size_t plane = i / conv.depth() * w.channels + channel;
    folded->weights[(plane * w.y.kernel + row) * w.x.kernel + column / fold] = conv.weights[i];
  }
  return folded;
}

struct GpuTile {
  int rows;
  int columns;

  int sums() const { return rows * columns; }
  std::string name() const { return fmt::format("mma {}x{}", rows, columns); }
};

std::vector<GpuTile> tiles_for(int width) {
  std::vector<GpuTile> tiles{{128, 64}, {64, 64}, {128, 32}};
  // Narrow copies need more addresses than the registers hold beside a larger tile.
  if (width == 16) tiles.push_back({128, 128});
  return tiles;
}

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

void add_mma_methods(const Convolution& given, const GpuChoice& gpu, Methods& methods) {
  const auto folded = with_folded_pixels(given);
  const Convolution& conv = folded ? *folded : given;
  const int width = copy_width(conv);
  GpuLayer layer(conv, conv.groups,
                 {round_up(conv.group_channels(), width), cuda::kStepBytes, 2 * cuda::kRun,
                  cuda::kMostTileColumns * cuda::kStepBytes});
  const int steps = layer.params.steps;
  for (const GpuTile tile : tiles_for(width)) {
    const int across = ceil_div(layer.params.padded_filters, tile.columns);
    const int tiles = ceil_div(layer.pixels(), tile.rows) * conv.groups * across;
    layer.params.filter_blocks = cuda::Divisor(across);
    const std::string name =
        fmt::format("mma_conv<{}, {}, {}, {}>", tile.rows, tile.columns, width, conv.output_type);
    for (const int splits : {1, 2, 3, 4, 6, 8, 12}) {
      if (splits > 1 && (2 * splits > steps || tiles * splits > cuda::kMostSplitTiles)) break;
      layer.params.splits = cuda::Divisor(splits);
      methods.push_back({tile.name() + (splits > 1 ? fmt::format(" split {}", splits) : ""),
                         mma_cycles(tile, width, tiles * splits, steps, splits, typical_cores(gpu)),
                         [=, kept_alive = folded](Plan& plan) {
                           return layer.kernel(plan, "conv.h", name, tiles * splits,
                                               splits > 1 ? sizeof(int32_t) * tile.sums() : 0);
                         },
                         fmt::format("aligned to {}", copy_width(given))});
    }
  }
}

}  // namespace

Methods gpu_methods(const Convolution& conv, const GpuChoice& gpu) {
  const int cores = typical_cores(gpu);
  if (conv.groups > 1 && conv.group_channels() == 1 && conv.group_filters() == 1)
    return gpu_depthwise_methods(conv, cores);
  Methods methods{dp4a_method(conv, cores)};
  if (copy_width(conv) > 0) add_mma_methods(conv, gpu, methods);
  return methods;
}

}  // namespace quantc
