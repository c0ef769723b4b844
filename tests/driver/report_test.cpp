// --report, as text and in a browser.

#include <regex>

#include "data/image/image.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "report/html_report.h"
#include "support/encoding.h"
#include "testing/fashion_commands.h"

namespace quantc::testing {
namespace {

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t begin = text.find(before) + before.size();
  return text.substr(begin, text.find(after, begin) - begin);
}

class ReportPage : public FashionCommands {
 protected:
  /// Of a model, classes and a file whose names are all markup.
  Json write_hostile_report() const {
    const std::string name =
        "</title></svg></pre><script>alert(1)</script><img src=x onerror='a&b'>\"{0}";
    Graph graph = onnx_io::import_onnx(at("m.onnx")).graph;
    for (Node* node : graph.node_list()) node->name += name;
    put("<b>m.onnx", onnx_io::export_onnx(graph));
    std::string classes;
    for (int i = 0; i < 10; ++i) classes += name + "\n";
    put("names.txt", classes);
    Arguments arguments = coarsely({"--data", "test.txt", "--report", "r.html", "--labels",
                                    "names.txt", "--report-images", "--keep-float", "conv:0"});
    arguments[1] = "<b>m.onnx";
    return json(arguments);
  }

  static void expect_no_foreign_markup(const std::string& page) {
    for (const char* tag : {"<script", "<img src", "<b>m.onnx", "http:", "https:"})
      EXPECT_EQ(occurrences(page, tag), 0) << tag;
    EXPECT_GT(occurrences(page, "alert(1)"), 5);
  }
};

TEST_F(ReportPage, HasEverySectionAndKeepsNamesAsText) {
  const Json result = write_hostile_report();
  const std::string page = read_file(at("r.html"));
  expect_no_foreign_markup(page);
  EXPECT_THAT(between(page, "id=\"verdict\"", "</p>"),
              HasSubstr(fmt::format("{:.1f}% of 300 samples", result["agreement"].get<double>())));
  EXPECT_THAT(between(page, "What stayed float", "<h2>"), HasSubstr("--keep-float conv:0"));
  EXPECT_GT(occurrences(page, "class=\"layer\""), 3);
  EXPECT_GT(occurrences(page, "class=\"range\""), 3);
  const auto changed = std::lrint(3 * (100 - result["agreement"].get<double>()));
  ASSERT_GT(changed, 0);
  EXPECT_EQ(occurrences(page, "<figcaption>Float: "), changed);
  EXPECT_EQ(read_image(put("first.png", from_base64(between(page, "base64,", "\"")))).width, 128);
}

TEST_F(ReportPage, ItsCommandRepeatsTheRun) {
  json(quantizing({"--report", "the report.html", "--calib-samples", "40"}));
  const std::string page = read_file(at("the report.html"));
  const std::string bytes = read_file(at("q.onnx"));
  EXPECT_THAT(page, HasSubstr("calibration samples, which flatter it"));
  EXPECT_THAT(between(page, "Recovery steps", "<h2>"), HasSubstr("equalization"));
  fs::remove(at("q.onnx"));
  const std::string command =
      std::regex_replace(between(page, "id=\"command\">", "</pre>"), std::regex("&#39;"), "'");
  const std::string path = program_path("quantc").parent_path().string();
  ASSERT_EQ(run_process({"bash", "-c", "PATH=$0:$PATH; " + command, path}, at("")).status, 0);
  EXPECT_TRUE(read_file(at("q.onnx")) == bytes);
}

TEST(ReportVerdict, NamesEveryFailedGateAndNoFolder) {
  const QuantizeOptions options;
  QuantizeResult result;
  result.evaluation.emplace().failed_gates = {"a has NaN for /home/ann/0.npy", "b has 3 dB"};
  EXPECT_THAT(report::to_html({options, result}), HasSubstr("a has NaN; b has 3 dB"));
}

TEST_F(ReportPage, WithNoDataItSaysThatNothingWasMeasured) {
  json({"quantize", "m.onnx", "--dynamic", "-o", "q.onnx", "--report", "r.html"});
  EXPECT_THAT(read_file(at("r.html")), HasSubstr("Accuracy was not measured"));
}

using SlowReportPage = ReportPage;

TEST_F(SlowReportPage, ABrowserDrawsItAndFindsNoForeignElement) {
  if (run_process({"sh", "-c", "command -v chromium"}, at("")).status != 0)
    GTEST_SKIP() << "it needs chromium";
  write_hostile_report();
  const auto browse = [&](const std::string& action) {
    const ProcessResult result =
        run_process({"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--user-data-dir=" + at("profile").string(), "--window-size=1100,1400", action,
                     "file://" + at("r.html").string()},
                    at(""));
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.output;
  };
  const std::string document = browse("--dump-dom");
  expect_no_foreign_markup(document);
  EXPECT_EQ(occurrences(document, "<figure>"), occurrences(read_file(at("r.html")), "<figure>"));

  browse("--screenshot=" + at("page.png").string());
  const data::Image shot = read_image(at("page.png"));
  const std::string_view pixels(reinterpret_cast<const char*>(shot.pixels.data()),
                                shot.pixels.size());
  EXPECT_GT(occurrences(std::string(pixels), "\x25\x63\xc9"), 100);  // the charts' blue
}

}  // namespace
}  // namespace quantc::testing
