#pragma once

#include "testing/small_models.h"

namespace quantc::testing {

/// For commands on models that find red and green squares, and on pictures of those.
class Squares : public SmallModels {
 protected:
  struct Square {
    int x;
    int y;
    int colour;  ///< 0 for red, 1 for green.
    int side = 32;
  };

  /// 128 by 64, so that a letterbox of 64 halves it and starts at row 16.
  static data::Image picture_of(const std::vector<Square>& squares) {
    data::Image image(64, 128, 3);
    for (const Square& square : squares) {
      for (int i = 0; i < square.side * square.side; ++i)
        image.pixels[((square.y + i / square.side) * 128 + square.x + i % square.side) * 3 +
                     square.colour] = 255;
    }
    return image;
  }

  /// Two squares to a picture, and the last has none. As images/val, with labels for both data.yaml
  /// and instances_val.json.
  void put_data_set() const {
    Json coco{{"categories", {{{"id", 3}, {"name", "red"}}, {{"id", 7}, {"name", "green"}}}}};
    for (int i = 0; i <= 8; ++i) {
      std::vector<Square> squares{{i % 4 * 32, 0, i % 2}, {(i + 1) % 4 * 32, 32, i / 4 % 2}};
      if (i == 8) squares.clear();
      put(fmt::format("images/val/{}.png", i), encode_png(picture_of(squares)));
      coco["images"].push_back(
          {{"id", i}, {"file_name", fmt::format("{}.png", i)}, {"width", 128}, {"height", 64}});
      std::string lines;
      for (const auto& [x, y, colour, side] : squares) {
        lines += fmt::format("{} {} {} 0.25 0.5\n", colour, (x + 16) / 128.0, (y + 16) / 64.0);
        coco["annotations"].push_back(
            {{"image_id", i}, {"category_id", 3 + 4 * colour}, {"bbox", {x, y, side, side}}});
      }
      if (!lines.empty()) put(fmt::format("labels/val/{}.txt", i), lines);
    }
    put("instances_val.json", coco.dump());
    put("data.yaml", "train: images/val\nval: images/val\nnames: [red, green]\n");
  }

  /// YOLOv8's [1, 6, 20], for --preprocess yolo. A cell's box is the cell itself.
  Value* add_detector() {
    Value* x = net_.input({1, 3, 64, 64});
    Values levels;
    std::array<std::vector<float>, 4> boxes;
    for (const int stride : {16, 32}) {
      Value* mean = net_.add("AveragePool", {x},
                             {{"kernel_shape", Ints(2, stride)}, {"strides", Ints(2, stride)}});
      Value* logits = net_.add("Conv", {mean, net_.floats({2, 3, 1, 1}, {20, 0, -20, 0, 20, -20}),
                                        net_.floats({2}, {-17, -17})});
      levels.push_back(net_.add("Reshape", {net_.add("Sigmoid", {logits}), net_.ints({1, 2, -1})}));
      for (int y = stride / 2; y < 64; y += stride) {
        for (int across = stride / 2; across < 64; across += stride) {
          const std::array<int, 4> box{across, y, stride, stride};
          for (size_t i = 0; i < 4; ++i) boxes.at(i).push_back(static_cast<float>(box.at(i)));
        }
      }
    }
    Values rows;
    for (const std::vector<float>& row : boxes) rows.push_back(net_.floats({1, 1, 20}, row));
    rows.push_back(net_.add("Concat", levels, {{"axis", 2}}));
    return net_.add("Concat", rows, {{"axis", 1}});
  }

  /// Scores for background, red and green, with a fourth class that never wins.
  Value* add_segmenter() {
    return net_.add("Conv", {net_.input({1, 3, 64, 64}),
                             net_.floats({4, 3, 1, 1}, {0, 0, 0, 2, 0, -2, 0, 2, -2, 0, 0, 0}),
                             net_.floats({4}, {1, 0, 0, -1})});
  }
};

}  // namespace quantc::testing
