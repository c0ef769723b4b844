#pragma once

#include <span>
#include <vector>

#include "ir/tensor.h"
#include "quantc/run.h"

namespace quantc::execute {

/// The positions of the `count` highest scores, best first. Ties go to the lower position, and
/// NaN comes last.
std::vector<size_t> top_classes(std::span<const float> scores, size_t count);

/// How many classes a classifier's output has: [batch, classes], with any further axes of size 1.
/// 0 for any other output.
size_t class_count(const TensorType& output);

/// Whether so many `hits` are clearly more than luck gives, at this `chance` in each of `tries`.
bool beats_chance(size_t hits, size_t tries, double chance);

/// The scores themselves if the model ends in a softmax, otherwise their softmax.
std::vector<float> probabilities(std::vector<float> scores);

/// Of tensors of one shape. Equal infinities, and two NaNs, are identical.
Comparison compare(const Tensor& actual, const Tensor& expected, double rtol, double atol);

/// The signal-to-noise ratio of many results against their baselines, taken together.
class SignalToNoise {
 public:
  /// Identical results would be infinitely good, which JSON cannot say.
  static constexpr double kLimitDb = 200;

  void add(std::span<const float> baseline, std::span<const float> result);
  /// Within plus and minus kLimitDb; a result that is not finite gives the lower limit.
  double decibels() const { return decibels_of(signal_, noise_); }
  static double decibels_of(double signal, double noise);

  /// Sums of squares.
  double signal() const { return signal_; }
  double noise() const { return noise_; }
  SignalToNoise& operator+=(const SignalToNoise& other);

 private:
  double signal_ = 0;
  double noise_ = 0;
};

}  // namespace quantc::execute
