#pragma once

#include <deque>
#include <future>
#include <optional>

#include "data/dataset.h"
#include "data/preprocess.h"
#include "ir/signature.h"

namespace quantc {

/// How samples become a model's inputs.
struct FeedFormat {
  Signature inputs;
  std::optional<Preprocess> preprocess;  ///< For images.
};

/// The inputs for one run of a model.
struct Feed {
  Tensors inputs;
  /// A tensor file is one sample, whatever its batch. A last batch of images is filled up by
  /// repeating them, so it may list fewer samples than it has rows.
  std::vector<Sample> samples;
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

 private:
  struct Loaded {
    Sample sample;
    Tensors tensors;
  };
  Loaded load(const Sample& sample) const;
  std::optional<Loaded> next_readable();

  Dataset data_;
  FeedFormat format_;
  size_t lookahead_;
  size_t limit_;
  size_t started_ = 0;
  size_t delivered_ = 0;
  size_t skipped_ = 0;
  std::deque<std::future<Loaded>> loading_;  ///< Last, so that it is waited for first.
};

}  // namespace quantc
