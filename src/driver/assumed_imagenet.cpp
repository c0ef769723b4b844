#include "driver/assumed_imagenet.h"

#include "execute/float_runner.h"
#include "execute/metrics.h"
#include "support/threads.h"

namespace quantc::driver {

void check_assumed_imagenet(const Model& model, const quantization::CalibrationData& data) {
  constexpr size_t kImages = 32;
  constexpr size_t kEnoughSure = 3;
  // Models trained with smoothed labels give their best class only about twice this.
  constexpr float kSure = 0.2F;
  data::Feeder feeder(data.data, data.format, thread_count(), kImages);
  execute::FloatRunner runner(model.graph);
  size_t images = 0;
  size_t sure = 0;
  while (const auto feed = feeder.next()) {
    const Tensor output = runner.run(feed->inputs).at(0);
    const std::vector<float> scores = output.as_vector<float>();
    const size_t classes = execute::class_count(output.type());
    for (size_t row = 0; row < feed->samples.size() && (row + 1) * classes <= scores.size();
         ++row, ++images) {
      const auto own = std::span(scores).subspan(row * classes, classes);
      if (classes == 0 ||
          std::ranges::max(execute::probabilities({own.begin(), own.end()})) >= kSure)
        ++sure;
    }
    if (sure >= kEnoughSure) return;
  }
  if (images < kImages) return;
  fail_usage(
      "{}: prepared as 'imagenet', it is unsure of {} of {} images, so it may have been trained "
      "otherwise; give --preprocess with one of {}",
      model.path.string(), images - sure, images, data::preset_names());
}

}  // namespace quantc::driver
