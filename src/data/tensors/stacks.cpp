#include "data/tensors/stacks.h"

#include "data/tensors/npy.h"
#include "data/tensors/npz.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::data {
namespace {

/// `from_archive(file, key)` or `from_file(path)`, for each input.
template <class FromArchive, class FromFile>
auto for_each_input(const Sample& sample, const Signature& inputs, FromArchive from_archive,
                    FromFile from_file) {
  std::vector<decltype(from_file(sample.path))> results;
  if (is_npz_file(sample.path)) {
    const NpzFile archive(sample.path);
    for (const std::string& key : archive.keys_for(names_of(inputs)))
      results.push_back(std::invoke(from_archive, archive, key));
    return results;
  }
  results.push_back(from_file(sample.path));
  for (size_t i = 0; i < sample.more_paths.size() && results.size() < inputs.size(); ++i)
    results.push_back(from_file(sample.more_paths[i]));
  return results;
}

/// The shape of one of the stack's rows as the input takes it, if it is a stack for that input.
std::optional<Shape> row_shape(const Shape& stack, const Shape& input) {
  if (stack.empty()) return std::nullopt;
  Shape row(stack.begin() + 1, stack.end());
  if (may_equal(row, input)) return row;
  if (input.empty() || !may_equal(row, Shape(input.begin() + 1, input.end()))) return std::nullopt;
  row.insert(row.begin(), 1);
  return row;
}

struct Stack {
  int64_t rows = 0;  ///< 0 if the file is one feed.
  bool may_be_one_feed = true;
  std::vector<Shape> row_shapes = {};
};

/// Inputs that all samples share, such as a scalar, are not stacked.
Stack stack_in(const std::vector<Shape>& shapes, const Signature& inputs) {
  Stack stack;
  for (size_t i = 0; i < shapes.size() && stack.may_be_one_feed; ++i) {
    const Shape& input = inputs[i].type.shape;
    stack.may_be_one_feed = may_equal(shapes[i], input);
    const bool is_open = !input.empty() && input[0] == kUnknown && stack.rows == 0;
    if (row_shape(shapes[i], input) && (!stack.may_be_one_feed || (is_open && shapes[i][0] > 1)))
      stack.rows = shapes[i][0];
  }
  for (size_t i = 0; i < shapes.size() && stack.rows > 0; ++i) {
    const auto row = row_shape(shapes[i], inputs[i].type.shape);
    const bool is_stacked = row && shapes[i][0] == stack.rows;
    if (!is_stacked && !may_equal(shapes[i], inputs[i].type.shape)) return {};
    stack.row_shapes.push_back(is_stacked ? *row : shapes[i]);
  }
  return stack;
}

}  // namespace

Dataset unstacked(Dataset data, const Signature& inputs, const BatchTest& is_batch) {
  constexpr int64_t kMostRows = 1 << 22;
  if (!data.holds_tensors() || inputs.empty()) return data;
  std::vector<Sample> samples;
  std::optional<bool> has_batch;
  for (Sample& sample : data.samples) {
    const auto shapes = for_each_input(sample, inputs, &NpzFile::shape, tensor_file_shape);
    const Stack stack = shapes.size() == inputs.size() ? stack_in(shapes, inputs) : Stack();
    const bool is_in_doubt = stack.rows > 0 && stack.may_be_one_feed;
    if (is_in_doubt && !has_batch) has_batch = is_batch && is_batch(stack.row_shapes);
    const bool has_room = stack.rows <= kMostRows - std::ssize(samples);
    if (stack.rows == 0 || (is_in_doubt && (has_batch == false || !has_room))) {
      samples.push_back(std::move(sample));
      continue;
    }
    if (!has_room)
      fail_input("{}: its stacks hold more than the limit of {} samples; give fewer",
                 data.source.string(), kMostRows);
    for (int64_t row = 0; row < stack.rows; ++row) samples.emplace_back(sample).row = row;
  }
  data.samples = std::move(samples);
  return data;
}

Tensors TensorReader::read(const Sample& sample) {
  const auto read_whole = [&] {
    return for_each_input(sample, inputs_, &NpzFile::read, read_tensor_file);
  };
  if (!sample.row) return read_whole();
  if (inputs_.size() == 1 && extension_of(sample.path) == ".npy") {
    if (const auto row = read_npy_row(sample.path, *sample.row))
      return {row->reshaped(row_shape(row->shape(), inputs_[0].type.shape).value())};
  }
  const std::lock_guard lock(mutex_);
  if (held_path_ != sample.path) {
    held_ = read_whole();
    held_path_ = sample.path;
  }
  std::vector<Shape> shapes;
  for (const Tensor& tensor : held_) shapes.push_back(tensor.shape());
  const Stack stack = stack_in(shapes, inputs_);
  Tensors rows = held_;
  for (size_t i = 0; i < rows.size(); ++i) {
    const TensorType type{rows[i].dtype(), stack.row_shapes.at(i)};
    if (type.shape != shapes[i])
      rows[i] = {type, held_[i].bytes().substr(*sample.row * type.bytes(), type.bytes())};
  }
  return rows;
}

}  // namespace quantc::data
