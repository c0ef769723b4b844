#include "testing/kernel_sweep.h"

#include <cmath>

#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "execute/reference_engine.h"
#include "library/native_engine.h"
#include "passes/bind_shapes.h"
#include "realize/realize.h"
#include "testing/arm_emulator.h"
#include "testing/between_layers.h"
#include "testing/open_graphs.h"
#include "testing/sweep_net.h"

namespace quantc::testing {
namespace {

struct LayerCase {
  Shape input;
  Shape weights;
  Attributes attributes = {};
  std::optional<int> fill = {};  ///< Every weight; otherwise they are random.
  bool weight_zero_point = false;
  bool always_residual = false;
  bool always_scales = false;
  int largest = 128;  ///< Of the random weights' sizes.
};

class LayerSweep : public SweepNet {
 public:
  using SweepNet::SweepNet;

  void add_extremes() {
    const Attributes padded{{"pads", Ints(4, 1)}};
    for (const int fill : {127, -128}) {
      add_layer({{1, 64, 3, 3}, {16, 64, 1, 1}, {}, fill});          // saturates vpmaddubsw
      add_layer({{1, 114, 14, 14}, {32, 114, 3, 3}, padded, fill});  // at F(4, 3)'s limit
      add_layer({{1, 115, 14, 14}, {32, 115, 3, 3}, padded, fill});  // past it
      add_layer({{1, 20, 5, 5}, {20, 1, 3, 3}, {{"group", 20}}, fill});
    }
    // At the limits of non-saturating fours and pairs, and just past them.
    for (const int fill : {32, -32, 33, -33, 64, -64, 65, -65})
      add_layer({{1, 40, 4, 5}, {24, 40, 1, 1}, {}, fill});
    add_layer({{1, 3, 40, 40}, {64, 3, 7, 7}, {{"pads", Ints(4, 3)}, {"strides", Ints{2, 2}}}});
    add_layer({{2, 48, 27, 30}, {40, 48, 3, 3}, padded});  // several bands
    for (const bool residual : {false, true}) {            // small enough for F(2, 3)
      add_layer({{1, 96, 7, 7}, {130, 96, 3, 3}, padded, {}, false, residual});
      add_layer(
          {{2, 125, 5, 6}, {94, 125, 3, 3}, {{"pads", Ints{0, 1, 1, 0}}}, {}, false, residual});
    }
    add_layer({{3, 40, 15, 15}, {200, 40, 1, 1}});
    add_layer(
        {{1, 5, 2, 2},
         {3, 5, 2, 2},
         {{"pads", Ints{4, 5, 3, 0}}, {"strides", Ints{3, 9}}}});  // windows wholly in the padding
    add_layer({{2, 5, 19}, {9, 5, 3}, {{"pads", Ints{2, 1}}}});
    add_layer(
        {{1, 19, 60, 45}, {19, 1, 5, 5}, {{"group", 19}, {"pads", Ints(4, 2)}}});  // several bands
    add_layer({{1, 4, 9, 9}, {12, 1, 3, 3}, {{"group", 4}}});  // several filters for each channel
    for (int i = 0; i < 3; ++i) {
      add_layer({.input = {1, 48, 9, 9},
                 .weights = {41, 48, 3, 3},
                 .attributes = padded,
                 .always_scales = true});
      add_layer({.input = {1, 21, 6, 6},
                 .weights = {21, 1, 3, 3},
                 .attributes = {{"group", 21}},
                 .always_scales = true});
    }
    // Whole blocks, so that the output overwrites the residual.
    const Attributes depthwise{{"group", 64}, {"pads", Ints(4, 1)}};
    add_layer({{2, 16, 19, 21}, {128, 16, 1, 1}, {}, {}, false, true, true});
    add_layer({{1, 64, 14, 15}, {192, 64, 3, 3}, padded, {}, false, true, true});
    add_layer({{1, 64, 9, 7}, {64, 1, 3, 3}, depthwise, {}, false, true, true});
    // For a matrix unit: an odd number of whole strips, strips across rows, and groups.
    add_layer({{1, 100, 28, 28}, {90, 100, 1, 1}});
    add_layer({{1, 60, 13, 12}, {60, 60, 3, 3}, {{"pads", Ints(4, 1)}, {"strides", Ints{1, 2}}}});
    add_layer({{1, 124, 9, 19}, {120, 62, 2, 2}, {{"group", 2}, {"dilations", Ints{1, 3}}}});
    add_pool({1, 530, 17, 18});  // past what 16 bits can sum, and in several tasks
    add_light_and_dilated_layers();
  }

  void add_light_and_dilated_layers() {
    const auto window = [](int64_t groups, int64_t stride, int64_t dilation, int64_t pad) {
      return Attributes{{"group", groups},
                        {"strides", Ints(2, stride)},
                        {"dilations", Ints(2, dilation)},
                        {"pads", Ints(4, pad)}};
    };
    add_layer({{2, 70, 14, 5}, {70, 1, 7, 7}, window(70, 1, 1, 3)});
    add_layer({{1, 18, 11, 91}, {18, 1, 5, 5}, window(18, 2, 1, 2)});
    add_layer({{1, 17, 15, 83}, {17, 1, 3, 5}, window(17, 1, 2, 4)});
    add_layer({{1, 17, 2, 3}, {17, 1, 3, 3}, window(17, 1, 4, 7)});   // windows in the padding
    add_layer({{1, 17, 9, 12}, {17, 1, 9, 9}, window(17, 1, 1, 4)});  // too large to slide
    add_layer({{2, 35, 9, 11}, {70, 35, 3, 3}, window(1, 1, 5, 5), {}, false, true});
    add_layer({{1, 33, 30, 17}, {9, 33, 3, 2}, window(1, 2, 12, 12)});
    // One vector of filters, in rows that end within a sliding tile.
    add_layer({{2, 12, 25, 47}, {16, 12, 3, 3}, window(1, 1, 1, 1), {}, false, true});
    add_layer({{1, 8, 6, 33}, {3, 8, 2, 5}, {{"strides", Ints{2, 1}}, {"pads", Ints{1, 0, 0, 2}}}});
  }

  /// Sums far past 32 bits, in each family of kernels.
  void add_wide_extremes() {
    for (const int fill : {127, -128}) {
      for (int turn = 0; turn < 2; ++turn) {
        add_layer({{1, 2000, 2, 3}, {18, 2000, 1, 1}, {}, fill});
        add_layer({{1, 64, 12, 12}, {32, 64, 3, 3}, {{"pads", Ints(4, 1)}}, fill});
      }
    }
    add_layer({{1, 64, 9, 7},
               {64, 1, 3, 3},
               {{"group", 64}, {"pads", Ints(4, 1)}},
               {},
               false,
               true,
               true});
    add_layer({{2, 16, 19, 21}, {128, 16, 1, 1}, {}, {}, false, true, true});
    add_pool({1, 3, 190, 190});
    // The deepest that one pass can sum, and the next.
    for (const int64_t depth : {256, 257, 516, 517})
      add_layer({{1, depth, 2, 3}, {18, depth, 1, 1}, {}, -128});
    add_light_and_dilated_layers();
  }

  /// The portable kernels, and the ways between their layout and the integer kernels'.
  void add_float_layers() {
    const qdq::Quantization quantized{DType::kS8, 0.02F, 3};
    Value* x = relu(conv(input({2, 6, 9, 7}), 10, 3, {{"group", 2}}));
    for (const int64_t stride : {1, 2, 3})
      outputs.push_back(
          conv(input({2, 3, 5, 37}), 3, 3, {{"group", 3}, {"strides", Ints{2, stride}}}));
    Value* y = add(
        "Conv", {rounded(x, quantized), stored({5, 10, 1, 1}, Ints(50, 3), {DType::kS8, 0.1F, 0})});
    Value* again = add(
        "Conv", {rounded(y, quantized), stored({5, 5, 1, 1}, Ints(25, -2), {DType::kS8, 0.1F, 0})});
    Value* joined = add("Concat", {add("Mul", {y, add("Sigmoid", {again})}), x}, {{"axis", 1}});
    Value* picked =
        add("Gather", {add("Transpose", {joined}, {{"perm", Ints{0, 2, 3, 1}}}), ints({2, -1})},
            {{"axis", 1}});
    Value* pooled =
        add("Flatten",
            {add("GlobalAveragePool", {add("MaxPool", {joined}, {{"kernel_shape", Ints{2, 2}}})})});
    Value* wide = input({3, 70, 37});
    outputs.insert(
        outputs.end(),
        {add("Conv", {input({1, 3, 9, 40}), random({7, 3, 3, 3})}, {{"pads", Ints(4, 1)}}),
         add("Gemm", {input({9, 37}), random({35, 37})}, {{"transB", 1}}),
         add("MatMul", {wide, random({37, 33})}), add("Softmax", {wide}, {{"axis", 1}}),
         add("ReduceSum", {wide, ints({1, 2})}), add("ReduceMax", {wide}, {{"axes", Ints{1}}}),
         add("Resize", {x, nullptr, nullptr, ints({2, 10, 20, 9})},
             {{"mode", std::string("cubic")}})});
    outputs.insert(outputs.end(),
                   {add("ReduceMean", {picked}, {{"axes", Ints{2}}}),
                    add("Softmax", {dense(pooled, 19)}), y, y, ints({4}), input({3}, DType::kS64)});
  }

  /// Sizes at which a GPU's copies, tiles and teams change.
  void add_gpu_extremes() {
    const Attributes padded{{"pads", Ints(4, 1)}};
    for (const int64_t channels : {12, 24, 48}) {
      add_layer({{2, channels, 9, 15}, {130, channels, 3, 3}, padded, {}, false, true});
      add_layer({{1, 2 * channels, 6, 5}, {66, channels, 2, 2}, {{"group", 2}}, {}, true});
    }
    add_layer({{1, 256, 4, 4}, {70, 256, 3, 3}, padded});  // split along the depth
    add_layer({{1, 16, 50, 47}, {256, 16, 1, 1}});         // the largest tile
    add_layer({{1, 64, 45, 45}, {30, 64, 3, 3}, padded});  // the narrowest
    add_layer({{1, 64, 45, 45}, {64, 1, 3, 3}, {{"group", 64}, {"pads", Ints(4, 1)}}});
    add_pool({1, 9, 33, 34});
    // Pixels that fold in twos and in fours, with and without a skipped column.
    const auto strided = [](int64_t stride, int64_t pad) {
      return Attributes{{"strides", Ints(2, stride)}, {"pads", Ints(4, pad)}};
    };
    add_layer({{2, 4, 20, 22}, {64, 4, 7, 7}, strided(2, 3)});
    add_layer({{1, 4, 17, 24}, {40, 4, 5, 5}, strided(4, 1), {}, true});
    add_layer({{1, 8, 14, 18}, {48, 8, 3, 3}, strided(2, 2)});
  }

  /// What a GPU computes with cuDNN, in another order or with its own C library.
  void add_inexact_cases() {
    add_float_layers();
    Value* x = input({2, 4, 7, 8});
    const auto filters = [&](const Shape& shape) { return Values{x, random(shape), random({6})}; };
    const Attributes uneven{{"pads", Ints{0, 2, 1, 0}}, {"strides", Ints{1, 2}}, {"group", 2}};
    Attributes spread = uneven;
    spread.set("output_padding", Ints{0, 1});
    Value* wide = input({3, 70, 1100});
    outputs.insert(
        outputs.end(),
        {add("Conv", filters({6, 2, 3, 3}), uneven), add("Conv", {x, random({5, 4, 1, 1})}),
         // Wide enough for the tensor cores, if cuDNN were allowed them.
         add("Conv", {input({2, 64, 12, 12}), random({64, 64, 3, 3})}),
         add("ConvTranspose", filters({4, 3, 3, 2}), spread),
         add("MatMul", {wide, random({1100, 67})}),
         add("Gemm", {input({21, 5}), random({9, 21}), random({9})},
             {{"transA", 1}, {"transB", 1}}),
         add("Softmax", {wide}), add("LogSoftmax", {wide}, {{"axis", 1}}),
         add("LayerNormalization", {wide, random({1100}), random({1100})}),
         add("GlobalAveragePool", {wide}), add("ArgMax", {x}, {{"axis", 1}}),
         add("AveragePool", {x}, {{"kernel_shape", Ints{3, 2}}, {"pads", Ints(4, 1)}}),
         add("Resize", {x, nullptr, nullptr, ints({2, 4, 11, 13})},
             {{"mode", std::string("linear")}}),
         add("Pad", {x, ints({0, 0, 1, 2, 0, 1, 0, 3})}), add("LRN", {x}, {{"size", 3}}),
         add("Where", {add("Less", {x, scalar(0)}), add("Erf", {x}), add("Gelu", {x})}),
         add("CumSum", {x, constant(Tensor::scalar(int64_t{2}))}),
         add("GridSample", {x, input({2, 3, 5, 2})}), add("Cast", {x}, {{"to", 6}})});
  }

  void add_random_case() {
    const int64_t batch = between(1, 2);
    const int kind = between(0, 9);
    const int largest = std::array{32, 64, 128}.at(between(0, 2));
    if (kind == 0) return add_pool({batch, channels(), between(3, 9), between(3, 9)});
    if (kind == 1) {
      const int64_t depth = channels();
      return add_layer({.input = between(0, 1) == 0 ? Shape{between(1, 14), depth}
                                                    : Shape{batch, 3, between(1, 5), depth},
                        .weights = {depth, channels()},
                        .largest = largest});
    }
    if (kind <= 3) {  // Winograd's shape
      const int64_t depth = between(40, 70);
      return add_layer({{batch, depth, between(6, 17), between(6, 17)},
                        {between(40, 70), depth, 3, 3},
                        {{"pads", pads(2)}}});
    }
    const bool depthwise = kind == 4;
    const int64_t groups = depthwise ? channels() : between(0, 2) == 0 ? between(2, 3) : 1;
    const int64_t depth = depthwise ? 1 : channels();
    const bool pointwise = kind >= 8;
    add_layer({{batch, groups * depth, between(7, 13), between(7, 13)},
               {groups * (depthwise ? 1 : channels()), depth, pointwise ? 1 : between(1, 4),
                pointwise ? 1 : between(1, 4)},
               {{"group", groups},
                {"pads", pads(pointwise ? 0 : 2)},
                {"strides", Ints{between(1, 2), between(1, 3)}},
                {"dilations", Ints{between(1, 2), between(1, 2)}}},
               {},
               between(0, 4) == 0,
               false,
               false,
               largest});
  }

 private:
  void add_layer(const LayerCase& c) {
    const bool is_conv = c.weights.size() > 2;
    const int64_t filters = c.weights[is_conv ? 0 : 1];
    const qdq::Quantization input_qparams = qparams(real(0.004F, 0.01F));
    const qdq::Quantization weight_qparams =
        c.weight_zero_point ? narrow_qparams(0.01F) : qdq::Quantization{DType::kS8, 0x1p-7F, 0};
    const IntegerRange range = quantized_range(weight_qparams.dtype);
    Ints quantized(element_count(c.weights));
    const int bound = c.weight_zero_point ? 255 : c.largest;
    for (int64_t& q : quantized)
      q = c.fill ? *c.fill : between(std::max(range.low, -bound), std::min(range.high, bound));
    Value* x = c.fill ? quantized_input(c.input, input_qparams) : data(c.input, input_qparams);
    Values inputs{x, stored(c.weights, quantized, weight_qparams)};
    Ints bias(filters);
    for (int64_t& q : bias) q = between(-9000, 9000);
    Value* addend =
        between(0, 3) == 0
            ? random({filters})
            : stored({filters}, bias, {DType::kS32, input_qparams.scale * weight_qparams.scale, 0});
    Value* y = is_conv ? add("Conv", {inputs[0], inputs[1], addend}, c.attributes)
                       : add("Add", {add("MatMul", inputs), addend});
    if (c.fill) return outputs.push_back(y);  // unrounded, so that every bit of the sum shows
    const float spread =
        std::sqrt(static_cast<float>(quantized.size()) / static_cast<float>(filters));
    if (c.always_residual || between(0, 2) == 0)
      y = add("Add", {y, quantized_input(y->shape(), qparams(spread / 100))});
    if (!c.always_scales && !one_in(4)) return end_with(y, spread);
    y = one_in(2) ? add("HardSwish", {y}) : add("Clip", {y, scalar(0), scalar(spread / 4)});
    Shape along(is_conv ? c.weights.size() - 1 : 1, 1);
    along[0] = filters;
    outputs.push_back(quantize(add("Mul", {y, random(along, 0.2F, 6)}), qparams(spread / 128)));
  }

  void add_pool(const Shape& shape) {
    const qdq::Quantization input_qparams = qparams(0.01F);
    Value* x = data(shape, input_qparams);
    Attributes window{{"kernel_shape", Ints{between(2, 3), between(2, 3)}},
                      {"strides", Ints{between(1, 2), between(1, 2)}},
                      {"pads", pads(1)},
                      {"ceil_mode", between(0, 1)}};
    Value* largest = rounded(add("MaxPool", {x}, window), input_qparams);
    outputs.push_back(quantize(add("Flatten", {largest}), input_qparams));
    window.set("count_include_pad", between(0, 1));
    end_with(add("AveragePool", {x}, window), 1);
    end_with(add("GlobalAveragePool", {x}), 1);
  }
};

/// Every quantized input at one end of its range, and floats that are hard to quantize.
Tensors extreme_inputs(const Graph& graph, bool high) {
  Tensors inputs = random_inputs(graph, high ? 1 : 2);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor& input = inputs[i];
    const Node* reader = graph.inputs()[i].value->only_user();
    if (holds_codes(input.dtype())) {
      const IntegerRange range = quantized_range(input.dtype());
      input =
          Tensor::from_integers(input.type(), Ints(input.count(), high ? range.high : range.low));
    } else if (reader != nullptr && reader->op == "quantc.Quantize") {
      input.mutable_values<float>().front() = high ? INFINITY : -1e30F;
      input.mutable_values<float>().back() = NAN;
    }
  }
  return inputs;
}

void expect_right_when_emulated(const Graph& graph, const library::LibrarySettings& settings,
                                const std::vector<library::Check>& checks) {
  const auto core = std::ranges::find(kArmCores, settings.target.name, &ArmCore::target);
  ASSERT_NE(core, kArmCores.end());
  const library::LibrarySources sources(graph, settings);
  const TemporaryDirectory folder;
  OutputFiles files;
  files.add(folder.path() / "runner", library::LibraryBuilder(sources, settings).runner(checks),
            true);
  files.commit();
  for (const char* threads : {"1", "2"}) {
    const ProcessResult result =
        run_on_arm(core->name, {folder.path() / "runner", "--runs", "0", "--threads", threads});
    EXPECT_EQ(result.status, 0) << result.output << result.errors;
  }
}

}  // namespace

Graph kernel_sweep(uint64_t seed, int random_cases, bool for_gpu) {
  LayerSweep sweep(seed);
  sweep.add_extremes();
  for_gpu ? sweep.add_gpu_extremes() : sweep.add_float_layers();
  for (int i = 0; i < random_cases; ++i) sweep.add_random_case();
  add_operator_cases(sweep, random_cases / 2);
  add_fused_cases(sweep, random_cases / 25);
  for (const BetweenLayers& one : cases_between_layers()) one.add(sweep);
  Graph graph = sweep.finish(sweep.outputs);
  realize::realize(graph);
  return graph;
}

Graph wide_sweep(uint64_t seed, int random_cases) {
  LayerSweep sweep(seed);
  sweep.has_16_bits = true;
  sweep.add_wide_extremes();
  for (int i = 0; i < random_cases; ++i) sweep.add_random_case();
  add_operator_cases(sweep, random_cases);
  add_fused_cases(sweep, random_cases / 10);
  for (const BetweenLayers& one : cases_between_layers()) {
    if (one.name.ends_with("Attention")) one.add(sweep);
  }
  Graph graph = sweep.finish(sweep.outputs);
  realize::realize(graph);
  return graph;
}

Graph float_sweep() {
  LayerSweep sweep(1);
  sweep.add_inexact_cases();
  Graph graph = sweep.finish(sweep.outputs);
  realize::realize(graph);
  return graph;
}

std::vector<library::Check> sweep_checks(const Graph& graph) {
  std::vector<library::Check> checks;
  if (!graph.open.axes.empty()) {
    Net dice;
    for (const int times : {0, 1, 3, 1, 2, 0, 2, 1}) {
      Graph bound = passes::bind_shapes(
          graph, times == 0 ? passes::input_shapes_at(graph, graph.open.usual_sizes())
                            : draw_shapes(graph, times, dice));
      const Tensors inputs = random_inputs(bound, checks.size());
      checks.push_back({inputs, execute::make_reference_engine(std::move(bound))->run(inputs)});
    }
    return checks;
  }
  const auto reference = execute::make_reference_engine(graph.clone());
  for (const Tensors& inputs :
       {random_inputs(graph), extreme_inputs(graph, true), extreme_inputs(graph, false)})
    checks.push_back({inputs, reference->run(inputs)});
  return checks;
}

void expect_native_equals_reference(const Graph& graph, const target::Target& target,
                                    const std::string& cxx, const codegen::Choices& choices) {
  const library::LibrarySettings settings{.target = target,
                                          .toolchain = library::Toolchain::for_target(target, cxx),
                                          .exact = true,
                                          .choices = {{target.name, choices}}};
  const std::vector<library::Check> checks = sweep_checks(graph);
  if (!target.runs_here()) return expect_right_when_emulated(graph, settings, checks);
  const library::BuiltLibrary library = library::build_library(graph, settings);
  for (int threads = 1; threads <= (target.gpu ? 1 : 2); ++threads) {
    SCOPED_TRACE(fmt::format("{} on {} threads", target.name, threads));
    const auto native = library::NativeEngine::load(library, threads);
    native->run(checks.back().inputs);  // leaves stale data in the arena
    for (const auto& [inputs, expected] : checks) expect_identical(native->run(inputs), expected);
  }
}

codegen::Choices dealt_gpu_kernels(const Graph& graph, const target::Target& target, size_t round) {
  std::map<std::string, size_t> dealt;
  codegen::Choices choices;
  for (const codegen::Step& step : codegen::plan(graph, *codegen::backend_for(target)).steps) {
    if (!step.choice || choices.winners.contains(step.choice->shape)) continue;
    const std::vector<std::string>& names = step.choice->candidates;
    if (names.size() < 2) continue;
    const auto uses = [&](const std::string& name) { return dealt[name]; };
    std::vector<std::string> rotated = names;
    std::rotate(rotated.begin(), rotated.begin() + static_cast<ptrdiff_t>(7 * round % names.size()),
                rotated.end());
    const std::string name = *std::ranges::min_element(rotated, {}, uses);
    ++dealt[name];
    choices.winners[step.choice->shape] = name;
  }
  return choices;
}

target::Target emulated_cuda(int architecture) {
  return target::target_for("cuda", std::to_string(architecture)).emulated();
}

bool can_check(const target::Target& target) {
  return target.runs_here() || (target.name.starts_with("arm") && has_arm_emulator());
}

target::Target target_named(const std::string& name) {
  constexpr std::string_view kEmulated = "-emulated";
  return name.ends_with(kEmulated)
             ? target::find_target(name.substr(0, name.size() - kEmulated.size())).emulated()
             : target::find_target(name);
}

std::string layers_source(const Graph& graph, const target::Target& target,
                          const codegen::Choices& choices) {
  const auto backend = codegen::backend_for(target);
  return backend->emit_layers(codegen::lower(codegen::plan(graph, *backend, choices), *backend),
                              "model");
}

std::vector<std::string> swept_targets() {
  std::vector<std::string> names;
  for (const target::Target& target : target::all_targets()) {
    names.push_back(target.name);
    // qemu runs the real ARM instructions, so their emulators would add nothing.
    if (target.machine == "x86_64") names.push_back(target.emulated().name);
  }
  return names;
}

std::string as_test_name(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(
      name, [](char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace quantc::testing
