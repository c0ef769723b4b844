#include "data/feeder.h"

#include "data/tensors/npy.h"
#include "data/tensors/npz.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::data {
namespace {

/// How many rows like `tensor` make the input's batch.
size_t rows_in_batch(const Tensor& tensor, const TensorType& input) {
  const bool is_row = input.rank() > 0 && !tensor.shape().empty() && tensor.shape()[0] == 1;
  return is_row ? std::max<int64_t>(1, input.shape[0]) : 1;
}

/// Repeats `rows`, each a batch of one, to fill the input's batch.
Tensor stack(const Tensors& rows, const TensorType& input) {
  const size_t size = rows_in_batch(rows[0], input);
  if (size == 1) return rows[0];
  std::string bytes;
  for (size_t i = 0; i < size; ++i) {
    if (rows[i % rows.size()].type() != rows[0].type())
      fail_usage("samples of different sizes cannot share a batch; give --crop, or a batch of 1");
    bytes += rows[i % rows.size()].bytes();
  }
  TensorType type = rows[0].type();
  type.shape[0] = static_cast<int64_t>(size);
  return {type, bytes};
}

}  // namespace

void check_feed(const Tensor& tensor, const NamedType& input) {
  if (tensor.dtype() == input.type.dtype && may_equal(tensor.shape(), input.type.shape) &&
      tensor.count() > 0)
    return;
  fail_input("it is {}, but the input {} takes {}; save it in that type and shape, batch included",
             to_string(tensor.type()), quote(input.name), to_string(input.type));
}

Feeder::Feeder(Dataset data, FeedFormat format, int threads, size_t limit)
    : data_(std::move(data)),
      format_(std::move(format)),
      tensors_(format_.inputs),
      lookahead_(static_cast<size_t>(threads) + 1),
      limit_(limit) {
  const std::vector<std::string> names = names_of(format_.inputs);
  for (const Sample& sample : std::span(data_.samples).first(expected_samples())) {
    if (is_npz_file(sample.path)) {
      if (sample.row.value_or(0) == 0) NpzFile(sample.path).keys_for(names);
    } else if (names.empty() || names.size() > 1 + sample.more_paths.size()) {
      fail_input(
          "{}: it can feed one input, but the model has {}; give a folder of .npz files, each with "
          "the arrays {}, or a list with a file for each on a line",
          sample.path.string(), names.size(), quote_all(names));
    }
  }
}

Feeder::Loaded Feeder::load(const Sample& sample) {
  const Signature& inputs = format_.inputs;
  if (format_.preprocess) {
    Loaded loaded{sample, {}};
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Sample own = i == 0 ? sample : Sample{sample.more_paths.at(i - 1), {}};
      Picture picture = own.picture();
      const auto size = [](const auto& image) { return ImageSize{image.height, image.width}; };
      if (i == 0) loaded.placement = {format_.preprocess->place(std::visit(size, picture))};
      const Tensor batch = format_.preprocess->apply(std::move(picture), inputs[i].type.dtype);
      loaded.tensors.push_back(
          batch.reshaped({batch.shape().end() - inputs[i].type.rank(), batch.shape().end()}));
    }
    return loaded;
  }
  Tensors tensors = tensors_.read(sample);
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor whole = sample.row ? stack({tensors[i]}, inputs[i].type) : tensors[i];
    concerning(sample.name(), [&] { check_feed(whole, inputs[i]); });
  }
  return {sample, std::move(tensors)};
}

std::optional<Feeder::Loaded> Feeder::next_readable() {
  if (put_back_) return std::exchange(put_back_, std::nullopt);
  while (delivered_ < limit_) {
    while (started_ < data_.samples.size() &&
           loading_.size() < std::min(lookahead_, limit_ - delivered_)) {
      loading_.push_back(std::async(
          std::launch::async, [this, index = started_++] { return load(data_.samples[index]); }));
    }
    if (loading_.empty()) break;
    std::future<Loaded> oldest = std::move(loading_.front());
    loading_.pop_front();
    try {
      Loaded loaded = oldest.get();
      ++delivered_;
      return loaded;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInput || !format_.preprocess || data_.samples.size() == 1)
        throw;
      if (data_.unreadable->insert(error.what()).second)
        log_warning("skipping {}", printable(error.what()));
      if (skipped_++ == 0) first_problem_ = error.what();
    }
  }
  if (delivered_ == 0)
    fail_input("{}: none of its {} could be read; the first: {}", data_.source.string(),
               counted(data_.samples.size(), "image"), first_problem_);
  return std::nullopt;
}

std::optional<Feed> Feeder::next() {
  std::optional<Feed> feed = assemble();
  if (feed && format_.adjust) format_.adjust(feed->inputs);
  return feed;
}

std::optional<Feed> Feeder::assemble() {
  const auto is_row = [&](const Loaded& loaded) {
    return (format_.preprocess || loaded.sample.row) && !loaded.tensors[0].shape().empty() &&
           loaded.tensors[0].shape()[0] == 1;
  };
  auto first = next_readable();
  if (!first) return std::nullopt;
  if (!is_row(*first))
    return Feed{std::move(first->tensors), {first->sample}, false, first->placement};
  const size_t batch = rows_in_batch(first->tensors[0], format_.inputs[0].type);
  std::vector<Loaded> rows{std::move(*first)};
  while (rows.size() < batch) {
    auto loaded = next_readable();
    if (loaded && !is_row(*loaded)) put_back_ = std::exchange(loaded, std::nullopt);
    if (!loaded) break;
    rows.push_back(std::move(*loaded));
  }
  Feed feed{{}, {}, true};
  for (size_t i = 0; i < format_.inputs.size(); ++i) {
    Tensors parts;
    for (const Loaded& row : rows) parts.push_back(row.tensors[i]);
    feed.inputs.push_back(stack(parts, format_.inputs[i].type));
  }
  for (Loaded& row : rows) {
    feed.samples.push_back(std::move(row.sample));
    std::ranges::copy(row.placement, std::back_inserter(feed.placements));
  }
  return feed;
}

void Feeder::limit_skipped(size_t percent, size_t total, std::string_view need) const {
  if (100 * skipped_ <= percent * total) return;
  fail_input("{}: over {}% of its samples cannot be read, {}; the first: {}", data_.source.string(),
             percent, need, first_problem_);
}

void Feeder::require_most_readable() const {
  limit_skipped(50, skipped_ + delivered_, "so the rest may not stand for the data");
}

}  // namespace quantc::data
