#include "data/feeder.h"
#include "data/tensors/npy.h"
#include "testing/graphs.h"
#include "testing/images.h"

namespace quantc::testing {
namespace {

class Datasets : public InFolder {
 protected:
  /// Each sample as "relative path:label".
  std::vector<std::string> listed(const fs::path& source) const {
    std::vector<std::string> entries;
    for (const data::Sample& sample : data::Dataset::open(source).samples) {
      entries.push_back(sample.path.lexically_relative(at("")).string() +
                        (sample.label ? fmt::format(":{}", *sample.label) : ""));
    }
    return entries;
  }
};

TEST_F(Datasets, ClassFoldersAreNumberedInSortedOrderWithoutClutter) {
  for (const char* name : {"d/dog/b.JPG", "d/dog/more/a.png", "d/cat/x.jpeg", "d/cat/._x.jpeg",
                           "d/cat/Thumbs.db", "d/__MACOSX/y.jpg", "d/.git/z.png", "d/notes.txt"})
    put(name, "");
  put("outside.png", "");
  put("d/@eaDir/x.jpg", "");
  for (const auto& [link, target] :
       {std::pair{"d/cat/loop", "d"}, {"d/cat/up", ""}, {"d/cat/pal", "d/dog"}, {"d/above", ""}})
    fs::create_directory_symlink(at(target), at(link));
  fs::create_symlink("self", at("d/self"));
  EXPECT_THAT(listed(at("d")),
              ElementsAre("d/cat/x.jpeg:0", "d/dog/b.JPG:1", "d/dog/more/a.png:1"));
  put("d/loose.png", "");
  EXPECT_THAT(listed(at("d")),
              ElementsAre("d/loose.png", "d/cat/x.jpeg", "d/dog/b.JPG", "d/dog/more/a.png"));
}

TEST_F(Datasets, ListsReadTheSameHoweverTheyWereSaved) {
  const std::string plain = "in/a b.jpg 3\nin/c.png 14\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : plain) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           plain, utf16, "\xef\xbb\xbfin/a b.jpg\t3\r\n\r\nin/c.png\t14",
           "in\\a b.jpg; 3;\rin\\c.png; 14;\r",
           "My images\npath,label\n\"in/a b.jpg\",\"3\"\n# note\n,\nin/c.png,14\n"}) {
    EXPECT_THAT(listed(put("lists/l.txt", text)),
                ElementsAre("lists/in/a b.jpg:3", "lists/in/c.png:14"))
        << text;
  }
  EXPECT_THAT(listed(put("l.txt", "a 1.jpg\n")), ElementsAre("a 1.jpg"));
  put("2 b.jpg", "");
  EXPECT_THAT(listed(put("l.txt", "2 b.jpg\n")), ElementsAre("2 b.jpg"));
  for (const char* text : {"2 b.jpg,9.0", "label,path\n9,2 b.jpg", "517\t9.000000\t2 b.jpg"})
    EXPECT_THAT(listed(put("l.txt", text)), ElementsAre("2 b.jpg:9")) << text;
}

TEST_F(Datasets, BadListsNameTheLine) {
  for (const auto& [text, word] : {std::pair{"a.jpg 1\nb.jpg cat\n", "line 2: the label 'cat'"},
                                   {"a.jpg 1\nb.jpg\n", "line 2: give a label"},
                                   {"a.jpg -1\n", "line 1"},
                                   {"a.jpg\nb.npy\n", "mixes"},
                                   {"\n", "no images"}}) {
    expect_error(ErrorKind::kInput, {"l.txt", word},
                 [&, list = text] { data::Dataset::open(put("l.txt", list)); });
  }
}

TEST_F(Datasets, RecordsMayBeSplitAndHaveArraysOfLabels) {
  const std::string magic = "\x0a\x23\xd7\xce";
  const std::string awkward = "abcd" + magic + magic + "efgh" + magic + "i";
  const std::string whole =
      encode_record({3}, "plain") + encode_record({7, 0.5F}, awkward) + encode_record({1}, magic);
  EXPECT_THAT(listed(put("a.rec", whole)), ElementsAre("a.rec:3", "a.rec:7", "a.rec:1"));
  std::vector<std::string> images;
  for (const data::Sample& sample : data::Dataset::open(at("a.rec")).samples)
    images.push_back(sample.bytes());
  EXPECT_THAT(images, ElementsAre("plain", awkward, magic));
  EXPECT_THAT(listed(put("b.rec", whole + encode_record({0.25F}, "x")))[0], "b.rec");
  expect_error(ErrorKind::kInput, {"c.rec", "cut short at byte 40"},
               [&] { data::Dataset::open(put("c.rec", whole.substr(0, 60))); });
}

TEST_F(Datasets, TheShuffleDependsOnTheSeedAlone) {
  const fs::path list = put("l.txt", "a.jpg 0\nb.jpg 1\nc.jpg 2\nd.jpg 3\ne.jpg 4\nf.jpg 5\n");
  const auto order = [&](uint64_t seed) {
    data::Dataset data = data::Dataset::open(list);
    data.shuffle(seed);
    std::string text;
    for (const data::Sample& sample : data.samples) text += sample.path.stem().string();
    return text;
  };
  EXPECT_EQ(order(0), "defbca");  // calibration caches depend on it
  EXPECT_NE(order(1), order(0));
}

TEST_F(Datasets, FeederKeepsOrderSkipsTheUnreadableAndFillsTheLastBatch) {
  for (int i = 0; i < 7; ++i) {
    data::Image image(1, 1, 1);
    image.pixels = {static_cast<uint8_t>(i)};
    put(fmt::format("{}.png", i), i == 1 ? "junk" : encode_png(image));
  }
  const TensorType type{DType::kF32, {2, 1, 1, 1}};
  data::Feeder feeder(data::Dataset::open(at("")),
                      {{{"x", type}}, data::resolve_preprocess({}, "{}", type)}, 3, 5);
  std::vector<float> seen;
  size_t samples = 0;
  while (const auto feed = feeder.next()) {
    std::ranges::copy(feed->inputs[0].values<float>(), std::back_inserter(seen));
    samples += feed->samples.size();
  }
  EXPECT_THAT(seen, ElementsAre(0, 2, 3, 4, 5, 5));
  EXPECT_EQ(samples, 5);
  EXPECT_EQ(feeder.skipped(), 1);
}

TEST(Npy, RoundTripsEveryTypeAndRefusesEveryTruncation) {
  for (const DTypeInfo& dtype : all_dtypes()) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0}, Shape{2, 3}}) {
      const Tensor tensor =
          Tensor::from_integers({dtype.dtype, shape}, Ints(element_count(shape), 1));
      const std::string bytes = data::to_npy(tensor);
      EXPECT_TRUE(data::parse_npy(bytes) == tensor) << to_string(tensor.type());
      for (size_t size = 0; size < bytes.size(); ++size)
        expect_error(ErrorKind::kInput, {}, [&] { data::parse_npy(bytes.substr(0, size)); });
    }
  }
}

TEST(Npy, ReadsDoublesInFortranOrder) {
  const std::string header = "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 3), }\n";
  const std::vector<double> columns{1, 4, 2, 5, 3, 6};
  std::string bytes =
      std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header;
  bytes.append(reinterpret_cast<const char*>(columns.data()), 48);
  expect_identical({data::parse_npy(bytes)}, {Tensor::of<float>({2, 3}, {1, 2, 3, 4, 5, 6})});
}

}  // namespace
}  // namespace quantc::testing
