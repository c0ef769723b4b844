#include "tasks/drawing.h"

#include <stb/stb_easy_font.h>

#include <cmath>

namespace quantc::tasks {
namespace {

using Colour = std::array<uint8_t, 3>;

/// Hues a golden angle apart, all light enough for black text.
Colour colour_of(size_t index) {
  const double hue = std::fmod(static_cast<double>(index) * 0.381966 + 0.33, 1) * 6;
  const double paleness = 50 + 45 * static_cast<double>(index % 3);
  const auto level = [&](double shift) {
    const double share = std::clamp(std::abs(std::fmod(hue + shift, 6) - 3) - 1, 0.0, 1.0);
    return static_cast<uint8_t>(std::lerp(paleness, 255.0, share));
  };
  return {level(0), level(4), level(2)};
}

/// The font has only ASCII.
std::string caption_of(const Task& task, size_t index) {
  constexpr size_t kLongest = 32;
  const std::string name = task.shown_label(index);
  const bool is_plain = std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
  return is_plain ? name.substr(0, kLongest) : Task().shown_label(index);
}

class Canvas {
 public:
  explicit Canvas(data::Image picture)
      : image(data::with_channels(std::move(picture), 3)),
        unit(std::max(1, (std::max(image.height, image.width) + 250) / 700)) {}

  void fill(int x0, int y0, int x1, int y1, Colour colour) {
    for (int y = std::max(y0, 0); y < std::min(y1, image.height); ++y) {
      for (int x = std::max(x0, 0); x < std::min(x1, image.width); ++x)
        std::ranges::copy(colour, image.row(y) + 3 * x);
    }
  }

  int caption_height() const { return 13 * unit; }

  /// It is moved into the image where it would leave that.
  void caption(int x, int y, std::string text, Colour ground) {
    struct Vertex {
      float x, y, z;
      uint32_t colour;
    };
    constexpr size_t kVerticesInLetter = 64;
    const int width = (stb_easy_font_width(text.data()) + 3) * unit;
    x = std::max(0, std::min(x, image.width - width));
    y = std::max(0, y);
    fill(x, y, x + width, y + caption_height(), ground);
    std::vector<Vertex> vertices(kVerticesInLetter * text.size());
    const int quads = stb_easy_font_print(2, 3, text.data(), nullptr, vertices.data(),
                                          static_cast<int>(sizeof(Vertex) * vertices.size()));
    const auto pixels = [&](float position) { return static_cast<int>(position) * unit; };
    for (size_t i = 0; std::cmp_less(i, 4 * quads); i += 4) {
      fill(x + pixels(vertices[i].x), y + pixels(vertices[i].y), x + pixels(vertices[i + 2].x),
           y + pixels(vertices[i + 2].y), {});
    }
  }

  data::Image image;
  int unit;  ///< The pixels in a stroke.
};

void draw_boxes(Canvas& canvas, const Finding& finding, const Task& task) {
  const double scale = static_cast<double>(canvas.image.width) / finding.placement.columns.original;
  const auto pixel = [&](float position) { return static_cast<int>(std::lrint(position * scale)); };
  const int line = 2 * canvas.unit;
  for (const Box& box : finding.boxes) {
    const auto [x0, y0, x1, y1] =
        std::array{pixel(box.x0), pixel(box.y0), pixel(box.x1), pixel(box.y1)};
    for (const int y : {y0, y1 - line}) canvas.fill(x0, y, x1, y + line, colour_of(box.index));
    for (const int x : {x0, x1 - line}) canvas.fill(x, y0, x + line, y1, colour_of(box.index));
  }
  // The best go on top.
  for (auto box = finding.boxes.rbegin(); box != finding.boxes.rend(); ++box) {
    canvas.caption(pixel(box->x0), pixel(box->y0) - canvas.caption_height(),
                   fmt::format("{} {:.2f}", caption_of(task, box->index), box->score),
                   colour_of(box->index));
  }
}

/// Class 0 is the background, and stays as it is.
void draw_map(Canvas& canvas, const Finding& finding, const Task& task) {
  constexpr int kMostNamed = 10;
  data::Image& image = canvas.image;
  const ClassMap& map = finding.map;
  const auto position = [](const data::Placement::Axis& axis, int pixel, int pixels,
                           int64_t cells) {
    const double share = axis.to_input((pixel + 0.5) * axis.original / pixels) / axis.input;
    return share >= 0 && share < 1 ? static_cast<int64_t>(share * static_cast<double>(cells)) : -1;
  };
  std::map<int32_t, std::pair<size_t, Colour>> seen;
  for (int y = 0; y < image.height; ++y) {
    const int64_t row = position(finding.placement.rows, y, image.height, map.height);
    for (int x = 0; x < image.width && row >= 0; ++x) {
      const int64_t column = position(finding.placement.columns, x, image.width, map.width);
      const int32_t index = column >= 0 ? map.classes[row * map.width + column] : 0;
      if (index <= 0) continue;
      auto& [count, colour] = seen[index];
      if (count++ == 0) colour = colour_of(index);
      uint8_t* pixel = image.row(y) + 3 * x;
      for (size_t c = 0; c < 3; ++c) pixel[c] = (pixel[c] + colour.at(c)) / 2;
    }
  }
  for (int line = 0; line < kMostNamed && !seen.empty(); ++line) {
    const auto largest =
        std::ranges::max_element(seen, {}, [](const auto& entry) { return entry.second.first; });
    canvas.caption(0, line * canvas.caption_height(), caption_of(task, largest->first),
                   largest->second.second);
    seen.erase(largest);
  }
}

}  // namespace

data::Image drawn(data::Image image, const Finding& finding, const Task& task) {
  Canvas canvas(std::move(image));
  (task.kind == Kind::kDetect ? draw_boxes : draw_map)(canvas, finding, task);
  return std::move(canvas.image);
}

}  // namespace quantc::tasks
