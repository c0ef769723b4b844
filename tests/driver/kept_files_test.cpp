// No output replaces a file of the user's, and no earlier output passes for this run's.

#include "support/text.h"
#include "testing/small_models.h"

namespace quantc::testing {
namespace {

class KeptFiles : public SmallModels {
 protected:
  void expect_kept(const std::string& file, const Arguments& arguments) const {
    const std::string before = read_file(at(file));
    expect_refusal(2, arguments, {"would replace"});
    EXPECT_EQ(read_file(at(file)), before) << file;
  }

  void save_dense(int64_t filters) {
    net_ = Net();
    save({net_.dense(net_.input({1, 4}), filters)});
  }
};

TEST_F(KeptFiles, NothingThatACommandReadsIsReplaced) {
  save_dense(3);
  onnx::ModelProto model;
  ASSERT_TRUE(model.ParseFromString(read_file(at("m.onnx"))));
  onnx::TensorProto& weights = *model.mutable_graph()->mutable_initializer(0);
  put("weights.so", weights.raw_data());
  weights.clear_raw_data();
  weights.set_data_location(onnx::TensorProto::EXTERNAL);
  weights.add_external_data()->set_key("location");
  weights.mutable_external_data(0)->set_value("weights.so");
  put("m.onnx", model.SerializeAsString());
  draw_samples({1, 4}, {1}, 4);
  put("c.toml", "threads = 1\n");
  fs::create_symlink("calib/1.npy", at("link"));
  for (const char* file : {"weights.so", "calib/1.npy", "c.toml", "link"}) {
    expect_kept(file, {"quantize", "m.onnx", "--calib", "calib", "--config", "c.toml", "-o", file});
    expect_kept(file, quantizing({"--config", "c.toml", "--report", file}));
  }
  expect_kept("weights.so", {"compile", "m.onnx", "-o", "weights.so"});
  expect_kept("c.toml", {"compile", "m.onnx", "--runner", "c.toml", "--config", "c.toml"});
  json({"run", "m.onnx", "--input", "calib/0.npy", "-o", "out"});
  expect_kept("out/output_0.npy", {"run", "m.onnx", "--input", "calib/1.npy", "--expect",
                                   "out/output_0.npy", "-o", "out"});
  fs::copy_file(at("calib/0.npy"), at("calib/output_0.npy"));
  expect_kept("calib/output_0.npy",
              {"run", "m.onnx", "--input", "calib/output_0.npy", "-o", "calib"});
}

TEST_F(KeptFiles, LibrariesShareAHeaderOnlyIfItSuitsThemAll) {
  save_dense(3);
  json({"compile", "m.onnx", "-o", "out/liba.so"});
  json({"compile", "m.onnx", "-o", "out/liba.a"});
  const std::string header = read_file(at("out/model.h"));
  save_dense(2);
  expect_refusal(2, {"compile", "m.onnx", "-o", "out/libb.so"}, {"model.h", "liba.", "--name"});
  EXPECT_EQ(read_file(at("out/model.h")), header);
  fs::remove(at("out/liba.a"));
  json({"compile", "m.onnx", "-o", "out/liba.so"});
  EXPECT_NE(read_file(at("out/model.h")), header);
}

TEST_F(KeptFiles, ASharedHeaderKeepsWhatAGpusLibraryHas) {
  save_dense(3);
  json({"compile", "m.onnx", "--target", "cuda", "-o", "gpu/"});
  const std::string header = read_file(at("gpu/model.h"));
  put("out/model.h", header);
  put("out/libgpu.a", fmt::format("{0}model_describe{0}model_enqueue{0}", '\0'));
  const auto declarations = [](const std::string& text) {
    return text.substr(text.find("#include"));
  };
  json({"compile", "m.onnx", "-o", "out/liba.so"});
  EXPECT_EQ(declarations(read_file(at("out/model.h"))), declarations(header));
  fs::remove(at("out/libgpu.a"));
  json({"compile", "m.onnx", "-o", "out/liba.so"});
  EXPECT_THAT(read_file(at("out/model.h")), ::testing::Not(HasSubstr("model_enqueue(")));
}

TEST_F(KeptFiles, OurOwnEarlierOutputsGo) {
  save_brightness_classifier();
  for (int i = 0; i < 3; ++i) put_image_of_class(fmt::format("photos/{}.png", i), i);
  json({"run", "m.onnx", "photos", "--preprocess", "unit", "-o", "out"});
  put("out/image_1/notes.txt", "mine");
  put("out/output_7.npy", replaced(data::to_npy(drawn({1, 2}, 1)), ", ), }", "), }  "));
  json({"run", "m.onnx", "photos/0.png", "--preprocess", "unit", "-o", "out"});
  std::set<std::string> left;
  for (const fs::path& path : fs::recursive_directory_iterator(at("out")))
    left.insert(path.lexically_relative(at("out")));
  EXPECT_THAT(left, ElementsAre("image_1", "image_1/notes.txt", "output_0.npy", "output_7.npy"));

  json({"compile", "m.onnx", "--target", "generic", "-o", "sources/"});
  ASSERT_TRUE(fs::exists(at("sources/src/layers-generic.cpp")));
  put("sources/src/layers-mine.cpp", "// mine");
  json({"compile", "m.onnx", "--target", "arm-neon", "-o", "sources/"});
  EXPECT_FALSE(fs::exists(at("sources/src/layers-generic.cpp")));
  EXPECT_TRUE(fs::exists(at("sources/src/layers-mine.cpp")));
}

TEST_F(KeptFiles, AReportHasNoAbsolutePathAndPhotographsOnlyIfAsked) {
  save_brightness_classifier();
  const TemporaryDirectory elsewhere;
  for (int i = 0; i < 12; ++i) put_image_of_class(elsewhere.path() / fmt::format("{}.png", i), i);
  const Arguments reporting{"quantize",
                            at("m.onnx"),
                            "--data=" + elsewhere.path().string(),
                            "-o",
                            elsewhere.path() / "q.onnx",
                            "--report",
                            "r.html",
                            "--preprocess",
                            "unit",
                            "--calib-method",
                            "global-scale",
                            "--global-scale",
                            "0.1"};
  json(reporting);
  EXPECT_THAT(read_file(at("r.html")), HasSubstr("11.png"));
  for (const std::string& secret :
       {elsewhere.path().parent_path().string() + "/", std::string("<img")})
    EXPECT_THAT(read_file(at("r.html")), ::testing::Not(HasSubstr(secret)));
  json(with(reporting, {"--report-images"}));
  EXPECT_THAT(read_file(at("r.html")), HasSubstr("<img"));
}

TEST_F(KeptFiles, ARecordTakesRowsInTheFormThatItHas) {
  save_brightness_classifier();
  put_image_of_class("a.png", 3);
  put("val.txt", "a.png 3\n");
  const auto added_to = [&](const std::string& name, const std::string& before) {
    put(name, before);
    json({"eval", "m.onnx", "--baseline", "m.onnx", "--data", "val.txt", "--preprocess", "unit",
          "--record", name});
    const std::string after = read_file(at(name));
    EXPECT_TRUE(after.starts_with(before));
    return after.substr(before.size());
  };
  EXPECT_THAT(added_to("r.csv", ""),
              HasSubstr("verdict,samples,sqnr_db,metric,value,baseline\n\"m.onnx\",\"\",\"float\","
                        "100.00,100.00,0.00,no gate,1,200.00,top1,100.00,100.00\n"));
  EXPECT_EQ(added_to("r.csv", "model,settings,target,top1,top5,drop,verdict\n"),
            "\"m.onnx\",\"\",\"float\",100.00,100.00,0.00,no gate\n");
  EXPECT_EQ(
      added_to(
          "r.csv",
          "\xef\xbb\xbfsep=;\r\nModel;note;settings;target;top1;top5;drop;verdict;samples\r\n"),
      "\"m.onnx\";;\"\";\"float\";100,00;100,00;0,00;no gate;1\r\n");
  EXPECT_THAT(
      added_to("r.csv", "model;settings;target;top1;top5;drop;verdict\na;;b;1.5;2;0;passed\n"),
      HasSubstr(";100.00;"));
  EXPECT_EQ(
      added_to("r.md",
               "| model | settings | target | top1 | top5 | drop | verdict |\n| --- | --- |\n"),
      "| `m.onnx` |  | `float` | 100.00 | 100.00 | 0.00 | no gate |\n");
}

}  // namespace
}  // namespace quantc::testing
