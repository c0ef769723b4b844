#include "driver/findings.h"

#include "data/image/thumbnail.h"
#include "driver/subject.h"
#include "support/log.h"
#include "tasks/classify.h"
#include "tasks/detect.h"
#include "tasks/embed.h"
#include "tasks/segment.h"

namespace quantc::driver {

using enum tasks::Kind;

Findings::Findings(tasks::Subject model, const RunOptions& options)
    : model_(std::move(model)),
      options_(options),
      decoder_(model_.task, names_of(model_.ports.outputs)) {
  const tasks::Task& task = model_.task;
  if (options.draw.empty()) {
    if (task.may_detect) log_warning("{}", task.doubt);
    return;
  }
  if (options.images.empty()) fail_usage("--draw needs images, not tensors");
  if (task.kind != kDetect && task.kind != kSegment)
    fail_usage(
        "--draw shows boxes or masks, but {}",
        task.doubt.empty() ? fmt::format("the model's task is '{}'", task.name()) : task.doubt);
  check_output_path(options.draw / "picture.png");
}

void Findings::add(const data::Feed& feed, size_t row, const Tensors& outputs, RunAnswer& answer,
                   OutputFiles& files) {
  tasks::Task& task = model_.task;
  settle_by_output(task, outputs[0], options_.labels);
  tasks::Finding finding{tasks::placement_in(feed, row)};
  if (task.kind == kClassify) answer.top = tasks::predictions(task, outputs[0], options_.top);
  // A batch of tensors has no one answer.
  if (task.kind == kDetect) {
    const Tensor table = decoder_.table(feed.inputs, outputs);
    if (table.shape()[0] != 1) return;
    if (feed.samples.size() > 1 && outputs[0].shape().size() < 3 &&
        !model_.ports.outputs[0].bounded.empty())
      fail_usage(
          "the model's boxes do not say which image of the batch they are of; give --batch 1");
    finding.boxes = tasks::boxes_in(table, 0, finding.placement);
    for (Box& box : answer.boxes.emplace(finding.boxes)) box.label = task.label(box.index);
  } else if (task.kind == kSegment && outputs[0].shape()[0] == 1) {
    if (feed.placements.empty()) finding.placement = {};
    finding.map = tasks::class_map(feed.inputs, outputs, 0);
    answer.segments = tasks::segments_in(finding, task);
  } else if (task.kind == kEmbed && outputs[0].shape()[0] == 1) {
    answer.embedding = tasks::embeddings(model_, feed.inputs, outputs).as_vector<float>();
  }
  if (options_.draw.empty()) return;
  answer.picture = picture_path(answer.image);
  files.add(answer.picture, data::to_png(tasks::drawn(feed.samples[row].image(), finding, task)));
}

/// After the image. A name that another image, or anyone else's file, has gets a number.
fs::path Findings::picture_path(const fs::path& image) {
  constexpr size_t kHead = 128;
  for (int number = 1;; ++number) {
    fs::path path = options_.draw / (image.stem().string() +
                                     (number > 1 ? fmt::format("-{}", number) : "") + ".png");
    const bool is_free =
        !fs::exists(path) || (fs::is_regular_file(path) && !TakenFiles{image}.holds(path) &&
                              data::is_own_png(read_file_part(path, 0, kHead)));
    if (is_free && drawn_.insert(path).second) return path;
  }
}

}  // namespace quantc::driver
