#include "fuzz/targets.h"

#include <array>
#include <fstream>

#include "data/class_names.h"
#include "data/preprocess/preprocess.h"
#include "data/tensors/npy.h"
#include "data/tensors/npz.h"
#include "library/tuning_log.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "quantize/calibrate/cache.h"
#include "testing/graphs.h"
#include "testing/images.h"
#include "testing/random_graph.h"

namespace quantc::testing {
namespace {

using Seeds = std::vector<std::string>;

fs::path as_file(const std::string& name, const std::string& bytes) {
  static const TemporaryDirectory folder;
  std::ofstream(folder.path() / name, std::ios::binary) << bytes;
  return folder.path() / name;
}

void read_samples(const fs::path& path) {
  for (const data::Sample& sample : data::Dataset::open(path).samples) {
    if (sample.record) sample.bytes();
  }
}

Seeds model_seeds() {
  Seeds seeds;
  for (uint32_t seed = 1; seed <= 40; ++seed) {
    Net net;
    seeds.push_back(onnx_io::export_onnx(net.finish(add_random_network(net, {seed, seed + 100}))));
  }
  Net net;
  seeds.push_back(
      onnx_io::export_onnx(quantized(net.finish({net.conv(net.input({1, 1, 3, 3}), 2)}))));
  return seeds;
}

Seeds npz_seeds() {
  const fs::path path = as_file("seed.npz", "");
  fs::remove(path);
  write_npz(path, {"a", "b"}, {Tensor::scalar(1.0F), Tensor::list(Ints{1, 2})});
  return {read_file(path)};
}

Seeds image_seeds() {
  using namespace std::string_literals;
  const data::Image image = patterned_image(3, 2, 3);
  return {
      encode_jpeg(image, 6),
      encode_png(image),
      "P6 1 1 255\nabc",
      "P1 2 1 0 1",
      "GIF89a\1\0\1\0\x80\0\0abcdef!\xf9\4\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;"s,
      "BM\x1e\0\0\0\0\0\0\0\x1a\0\0\0\x0c\0\0\0\1\0\1\0\1\0\x18\0abc\0"s,
      "II*\0\b\0\0\0\6\0\0\1\3\0\1\0\0\0\2\0\0\0\1\1\3\0\1\0\0\0\2\0\0\0\2\1\3\0\1\0\0\0\b\0\0\0"
      "\6\1\3\0\1\0\0\0\1\0\0\0\x11\1\3\0\1\0\0\0\0\0\0\0\x17\1\3\0\1\0\0\0\4\0\0\0\0\0\0\0"s};
}

constexpr std::array<FuzzTarget, 10> kFuzzTargets{{
    {"onnx", [](const std::string& bytes) { onnx_io::import_onnx(bytes, as_file("m.onnx", "")); },
     model_seeds},
    {"npy", [](const std::string& bytes) { data::parse_npy(bytes); },
     [] {
       return Seeds{data::to_npy(Tensor::of<float>({2, 1}, {1, 2})),
                    data::to_npy(Tensor::scalar(uint8_t{7}))};
     }},
    {"npz",
     [](const std::string& bytes) {
       const data::NpzFile file(as_file("a.npz", bytes));
       for (const std::string& key : file.keys_for({"a", "b"})) file.read(key);
     },
     npz_seeds},
    {"recordio", [](const std::string& bytes) { read_samples(as_file("a.rec", bytes)); },
     [] {
       return Seeds{encode_record({1}, "abcd\x0a\x23\xd7\xce") + encode_record({2, 3}, "e")};
     }},
    {"list", [](const std::string& bytes) { read_samples(as_file("list.txt", bytes)); },
     [] { return Seeds{"title\na b.jpg 1\r\n\"c\\d.png\";2\n"}; }},
    {"labels",
     [](const std::string& bytes) { data::ClassNames(as_file("labels", bytes)).for_classes(2); },
     [] {
       return Seeds{"n01440764 a\nn01440765 b", R"(x = {0: 'a\'', 1: ("b",),})", R"(["a", "b"])"};
     }},
    {"image", [](const std::string& bytes) { data::decode_image(bytes); }, image_seeds},
    {"preprocess", [](const std::string& bytes) { data::Preprocess::from_json(bytes).to_json(); },
     [] { return Seeds{R"({"fit": "crop", "resize": 9, "crop": [8, 8], "mean": [1, 2, 3]})"}; }},
    {"calibration-cache",
     [](const std::string& bytes) {
       quantization::CalibrationCache::read(as_file("cache.json", bytes)).to_json();
     },
     [] {
       return Seeds{read_file(source_path("tests/release/files/cache-1.json")),
                    read_file(source_path("tests/driver/demo-cache-v2.json"))};
     }},
    {"tuning-log",
     [](const std::string& bytes) {
       library::TuningLog::read(as_file("log.json", bytes)).to_json();
     },
     [] {
       library::TuningLog log;
       log.processors["processor"]["target"]["shape"] = "method";
       return Seeds{log.to_json()};
     }},
}};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return kFuzzTargets; }

bool accepts(const FuzzTarget& target, const std::string& bytes) {
  try {
    target.parse(bytes);
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kSystem) throw;
    return false;
  }
}

}  // namespace quantc::testing
