#pragma once

#include <deque>
#include <future>
#include <optional>

#include "data/dataset.h"
#include "data/preprocess/preprocess.h"
#include "data/tensors/stacks.h"

namespace quantc::data {

/// How samples become a model's inputs.
struct FeedFormat {
  Signature inputs;
  std::optional<Preprocess> preprocess;       ///< For images.
  std::function<void(Tensors&)> adjust = {};  ///< If there is one, each feed goes through it last.
};

/// The inputs for one run of a model.
struct Feed {
  Tensors inputs;
  std::vector<Sample> samples;
  /// Each sample is a row of the batch; a last batch is filled up by repeating them. Otherwise the
  /// feed is one sample, whatever its batch.
  bool has_rows = false;
  std::vector<Placement> placements = {};  ///< For each sample, if they are images.

  /// How many of an output's first `rows` belong to real samples.
  size_t own_rows(int64_t rows) const {
    return has_rows && rows == inputs[0].shape()[0] ? samples.size() : static_cast<size_t>(rows);
  }
};

/// Refuses a tensor that the model's input cannot take.
void check_feed(const Tensor& tensor, const NamedType& input);

/// Streams a data set in order, decoding a few samples ahead on other threads.
class Feeder {
 public:
  /// Stops after `limit` readable samples. An unreadable image is skipped with a warning. Data that
  /// lacks an input is refused here, ahead of any work.
  Feeder(Dataset data, FeedFormat format, int threads, size_t limit = SIZE_MAX);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  ~Feeder() = default;

  /// None at the end. Refuses a data set in which nothing was readable.
  std::optional<Feed> next();
  size_t expected_samples() const { return std::min(limit_, data_.samples.size()); }
  size_t skipped() const { return skipped_; }
  /// Refuses the data if more than `percent` of `total` samples were skipped. `need` says why.
  void limit_skipped(size_t percent, size_t total, std::string_view need) const;
  /// For calibration, at the end.
  void require_most_readable() const;

 private:
  struct Loaded {
    Sample sample;
    Tensors tensors;
    std::vector<Placement> placement = {};  ///< One, or none.
  };
  std::optional<Feed> assemble();
  Loaded load(const Sample& sample);
  std::optional<Loaded> next_readable();

  Dataset data_;
  FeedFormat format_;
  TensorReader tensors_;
  size_t lookahead_;
  size_t limit_;
  size_t started_ = 0;
  size_t delivered_ = 0;
  size_t skipped_ = 0;
  std::string first_problem_;
  std::optional<Loaded> put_back_;
  std::deque<std::future<Loaded>> loading_;  ///< Last, so that it is waited for first.
};

}  // namespace quantc::data
