#include "data/feeder.h"

#include "data/npy.h"
#include "data/npz.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc {
namespace {

/// Repeats `images`, each a batch of one, to fill a batch of `size`.
Tensor stack(const Tensors& images, size_t size) {
  if (size == 1) return images[0];
  std::string bytes;
  for (size_t i = 0; i < size; ++i) {
    if (images[i % images.size()].type() != images[0].type())
      fail_usage("images of different sizes cannot share a batch; give --crop");
    bytes += images[i % images.size()].bytes();
  }
  TensorType type = images[0].type();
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
      lookahead_(static_cast<size_t>(threads) + 1),
      limit_(limit) {
  const std::vector<std::string> names = names_of(format_.inputs);
  for (const Sample& sample : std::span(data_.samples).first(expected_samples())) {
    if (is_npz_file(sample.path)) {
      NpzFile(sample.path).keys_for(names);
    } else if (names.size() != 1) {
      fail_input(
          "{}: it can feed one input, but the model has {}; give a folder of .npz files, each with "
          "the arrays {}",
          sample.path.string(), names.size(), quote_all(names));
    }
  }
}

Feeder::Loaded Feeder::load(const Sample& sample) const {
  const Signature& inputs = format_.inputs;
  if (format_.preprocess)
    return {sample, {format_.preprocess->apply(sample.image(), inputs[0].type.dtype)}};
  Tensors tensors;
  if (is_npz_file(sample.path)) {
    const NpzFile archive(sample.path);
    for (const std::string& key : archive.keys_for(names_of(inputs)))
      tensors.push_back(archive.read(key));
  } else {
    tensors = {read_tensor_file(sample.path)};
  }
  for (size_t i = 0; i < tensors.size(); ++i)
    concerning(sample.path.string(), [&] { check_feed(tensors[i], inputs[i]); });
  return {sample, std::move(tensors)};
}

std::optional<Feeder::Loaded> Feeder::next_readable() {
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
      log_warning("skipping {}", printable(error.what()));
      ++skipped_;
    }
  }
  if (delivered_ == 0)
    fail_input("{}: none of its {} could be read", data_.source.string(),
               counted(data_.samples.size(), "image"));
  return std::nullopt;
}

std::optional<Feed> Feeder::next() {
  if (!format_.preprocess) {
    auto loaded = next_readable();
    return loaded ? std::optional(Feed{std::move(loaded->tensors), {loaded->sample}})
                  : std::nullopt;
  }
  const auto batch = static_cast<size_t>(std::max<int64_t>(1, format_.inputs[0].type.shape[0]));
  Feed feed;
  Tensors parts;
  while (parts.size() < batch) {
    auto loaded = next_readable();
    if (!loaded) break;
    feed.samples.push_back(std::move(loaded->sample));
    parts.push_back(std::move(loaded->tensors[0]));
  }
  if (parts.empty()) return std::nullopt;
  feed.inputs = {stack(parts, batch)};
  return feed;
}

}  // namespace quantc
