#pragma once

#include "quantize/recovery/survey.h"
#include "quantize/rescale/scale_links.h"
#include "quantize/write/apply_recipe.h"

// The recovery steps, a file each. They propose; recover.cpp keeps what helps.

namespace quantc::quantization {

/// What the steps that choose channel scales work from.
struct ScalingProblem {
  const Graph& graph;
  const Annotation& annotation;
  const ScaleLinks& links;
  const TensorSurvey& tensors;
  const Sensitivities& sensitivities;
  const Recipe& recipe;
  const Scheme& scheme;
};

/// Gives the channels of rounded tensors like ranges, across residuals and into depthwise layers
/// too. Returns whether it added any channel scale.
bool equalize_channels(const ScalingProblem& problem, Rescaling& rescaling);

/// The same for tensors that no layer comes before, such as columns in unlike units: a Mul gives
/// the channel scales. It passes over those that have an `exact` range.
bool equalize_inputs(const Annotation& annotation, const Survey& survey, const Ranges& exact,
                     const Scheme& scheme, Rescaling& rescaling);

/// Moves part of the spread between a LayerNormalization's channels into the weights that read it,
/// as SmoothQuant does (arXiv 2211.10438). Returns whether it added any channel scale.
bool smooth_normalized_channels(const ScalingProblem& problem, Rescaling& rescaling);

/// The range of each tensor, with its channel scales, at which the model's outputs should suffer
/// least. Clipping errs one way, so it adds up where rounding cancels: its squared error counts
/// `clipping_cost` times. With none, nothing is clipped. Nor are the `wide` tensors.
Ranges search_ranges(const TensorSurvey& tensors, const Rescaled& rescaled,
                     const Sensitivities& sensitivities, std::optional<double> clipping_cost,
                     const std::set<std::string>& wide, const Scheme& scheme);

/// Rounds each filter weight by weight, and lets the weights that are left make up for the error
/// so far, as far as their data goes together (GPTQ, arXiv 2210.17323). Layers in `earlier`
/// whose weights have not changed stay as they are.
FittedLayers round_with_compensation(const Prepared& model, const Survey& survey,
                                     const Scheme& scheme, const FittedLayers& earlier = {});

/// The ways to round each layer that AVX2 runs faster if its weights cannot saturate; see
/// WeightLimits.
class NonSaturatingChoice {
 public:
  /// `plain` is how the model's layers are rounded so far.
  NonSaturatingChoice(const Prepared& model, const Survey& survey,
                      const Sensitivities& sensitivities, const Scheme& scheme, FittedLayers plain);

  bool is_empty() const { return layers_.empty(); }
  /// The fastest that adds next to nothing to a model's `error`, if any does. `measure` gives what
  /// some layers add to its square.
  std::optional<FittedLayers> affordable(
      double error, const std::function<double(const FittedLayers&)>& measure) const;

 private:
  struct Way {
    FittedLayer fitted;
    double error;
    double cycles;
  };

  /// The fastest that adds no more to the squared error, as far as the estimates go, and what it
  /// adds.
  std::pair<FittedLayers, double> within(double error) const;

  FittedLayers plain_;
  std::map<std::string, std::vector<Way>> layers_;
};

/// Shifts each layer's bias, in graph order, until its channels have the float model's means.
void correct_biases(const Prepared& model, const Graph& quantized, const Survey& survey,
                    const Scheme& scheme, FittedLayers& layers);

/// The few layers that cause much of the error and fit the rest of the time budget in float, with
/// reasons.
std::map<std::string, std::string> layers_worth_float(const Prepared& model, const Graph& quantized,
                                                      const Survey& survey, const Scheme& scheme);

}  // namespace quantc::quantization
