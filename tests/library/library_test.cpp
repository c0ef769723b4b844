#include <malloc.h>

#include <future>
#include <thread>

#include "library/cache.h"
#include "library/native_engine.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

/// Names that would break out of a comment, a string or a line if they were not escaped.
const std::string kAwkwardName = "a\"b */ \\\n#error injected ?\?/ {0} \xff";

Graph small_model(int64_t classes) {
  Net net;
  Value* x = net.graph.add_input("in" + kAwkwardName.substr(0, kAwkwardName.size() - 1),
                                 {DType::kF32, {1, 3, 12, 12}});
  Value* features = net.relu(net.conv(net.relu(net.conv(x, 48)), 48));
  features->producer()->input(0)->producer()->name = kAwkwardName;
  return realized(quantized(net.finish({net.dense(net.add("Flatten", {features}), classes)})));
}

class Library : public InFolder {
 protected:
  /// Builds tests/library/client.c against two libraries.
  void build_client(const std::string& target, const std::string& sanitizer = "") {
    const std::string extra = sanitizer.empty() ? "-O1" : "-fsanitize=" + sanitizer;
    const library::Toolchain toolchain =
        library::Toolchain::find(sanitizer.empty() ? "" : "g++ -fno-sanitize-recover=all " + extra);
    for (const auto& [name, graph] :
         {std::pair<std::string, const Graph*>{"first", &first_}, {"second", &second_}}) {
      const library::BuiltLibrary library =
          library::build_library(*graph, {target::find_target(target), toolchain, name});
      put("lib" + name + ".so", library.binary);
      put(name + ".h", library.header);
    }
    put("input", inputs_[0].bytes());
    const ProcessResult built =
        run_process({"gcc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", extra, "-I.",
                     source_path("tests/library/client.c"), "-L.", "-lfirst", "-lsecond",
                     "-Wl,-rpath," + at("").string(), "-o", "client"},
                    at(""));
    ASSERT_EQ(built.status, 0) << built.errors;
  }

  ProcessResult run_client(std::vector<std::string> launcher = {}) const {
    launcher.insert(launcher.end(), {at("client"), at("input")});
    return run_process(launcher);
  }

  void expect_right_answer(const ProcessResult& result) const {
    ASSERT_EQ(result.status, 0) << result.errors;
    EXPECT_TRUE(result.output == run_plainly(first_, inputs_)[0].bytes());
  }

  Graph first_ = small_model(10);
  Graph second_ = small_model(5);
  Tensors inputs_ = random_inputs(first_);
};

TEST_F(Library, ServesACProgramAndExportsNothingElse) {
  build_client("host");
  expect_right_answer(run_client());
  const ProcessResult symbols =
      run_process({"nm", "-D", "--defined-only", "--format=just-symbols", at("libfirst.so")});
  EXPECT_EQ(symbols.output,
            "first_create\nfirst_describe\nfirst_destroy\nfirst_error\nfirst_output_shape\n"
            "first_profile\nfirst_reshape\nfirst_run\n"
            "quantc_entry\n");
  for (const std::string& line :
       split(run_process({"readelf", "-d", at("libfirst.so")}).output, '\n')) {
    if (line.find("NEEDED") == std::string::npos) continue;
    EXPECT_THAT(line, ::testing::ContainsRegex("libc\\.|libm\\.|libpthread|ld-linux"));
  }
  EXPECT_EQ(library::NativeEngine(at("libfirst.so"), 1).description().inputs[0].name,
            first_.inputs()[0].name);
}

TEST_F(Library, OneThatIsCutShortOrForeignIsRefused) {
  const std::string binary = library::build_library(first_, {target::find_target("host"),
                                                             library::Toolchain::find(""), "first"})
                                 .binary;
  expect_error(ErrorKind::kInput, {"half.so", "cut short"}, [&] {
    library::NativeEngine(put("half.so", binary.substr(0, binary.size() / 2)), 1);
  });
  expect_error(ErrorKind::kInput, {"text.so", "not a shared library"},
               [&] { library::NativeEngine(put("text.so", "hello"), 1); });
  std::string foreign = binary;
  foreign[foreign.find("quantc_entry")] = 'Q';
  expect_error(ErrorKind::kInput, {"quantc_entry"},
               [&] { library::NativeEngine(put("foreign.so", foreign), 1); });
}

using SlowLibrary = Library;

TEST_F(SlowLibrary, ManyContextsOnManyThreadsAgreeAndLeakNothing) {
  constexpr int kThreads = 8;
  const fs::path path = put(
      "libfirst.so",
      library::build_library(first_, {target::find_target("host"), library::Toolchain::find("")})
          .binary);
  library::NativeEngine resident(path, 1);
  const Tensor expected = resident.run(inputs_)[0];
  const auto count_right = [&](int contexts, int runs) {
    std::atomic<int> right = 0;
    std::vector<std::jthread> threads(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (int context = 0; context < contexts; ++context) {
          library::NativeEngine engine(path, 1 + thread % 2);
          for (int run = 0; run < runs; ++run) right += engine.run(inputs_)[0] == expected ? 1 : 0;
        }
      });
    }
    threads.clear();
    return right.load();
  };
  const auto bytes_in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  count_right(5, 10);  // the allocator's own arenas come first
  const size_t before = bytes_in_use();
  EXPECT_EQ(count_right(100, 125), 100'000);
  EXPECT_LT(bytes_in_use(), before + 20'000);
}

TEST_F(Library, IsCleanUnderAddressAndUndefinedBehaviourSanitizers) {
  build_client("host", "address,undefined");
  expect_right_answer(run_client());
}

TEST_F(Library, IsCleanUnderThreadSanitizer) {
  build_client("host", "thread");
  expect_right_answer(
      run_client({"setarch", "-R"}));  // the sanitizer cannot cope with wide address randomization
}

#ifdef __x86_64__
TEST_F(SlowLibrary, RefusesAnOlderProcessorInsteadOfCrashing) {
  if (!find_program("qemu-x86_64")) GTEST_SKIP() << "qemu-user is not installed";
  for (const auto& [target, too_old, enough] :
       {std::tuple<std::string, std::string, std::string>{"generic", "", "qemu64"},
        {"x86", "", "qemu64"},
        {"x86", "", "Haswell"},
        {"x86-avx2", "SandyBridge", "Haswell"},
        {"x86-avxvnni", "Haswell", ""},
        {"x86-avx512vnni", "qemu64", ""},
        {"x86-amx", "Haswell", ""}}) {
    SCOPED_TRACE(target);
    build_client(target);
    if (!enough.empty()) expect_right_answer(run_client({"qemu-x86_64", "-cpu", enough}));
    if (too_old.empty()) continue;
    const ProcessResult refused = run_client({"qemu-x86_64", "-cpu", too_old});
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.errors, HasSubstr("lacks the instructions"));
  }
}
#endif

class Cache : public InFolder {
 protected:
  void SetUp() override { setenv("QUANTC_CACHE_DIR", at("cache").c_str(), 1); }
  void TearDown() override { setenv("QUANTC_CACHE_DIR", usual_.c_str(), 1); }

  std::string fetch(const std::string& key) {
    return library::cached(key, [&](const fs::path& folder) {
      ++builds_;
      write_file(folder / "made", "bytes of " + key);
      return folder / "made";
    });
  }

  fs::path usual_ = library::cache_directory();
  std::atomic<int> builds_ = 0;
};

TEST_F(Cache, BuildsOncePerKeyAndAgainIfDamaged) {
  for (const char* key : {"a", "b", "a"}) EXPECT_EQ(fetch(key), fmt::format("bytes of {}", key));
  EXPECT_EQ(builds_, 2);
  EXPECT_EQ(fs::status(at("cache")).permissions(), fs::perms::owner_all);
  put("cache/a.entry", read_file(at("cache/a.entry")).substr(1));
  EXPECT_EQ(fetch("a"), "bytes of a");
  EXPECT_EQ(builds_, 3);
}

TEST_F(Cache, KeepsWhatWasUsedLastWithinItsLimitAndIsPrivate) {
  setenv("QUANTC_CACHE_MB", "1", 1);
  const auto fetch_large = [&](const std::string& key, int hours_ago) {
    library::cached(key, [&](const fs::path& folder) {
      write_file(folder / "made", std::string(400'000, 'x'));
      return folder / "made";
    });
    const fs::path entry = at("cache/" + key + ".entry");
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(hours_ago));
  };
  fetch_large("a", 5);
  fetch_large("b", 4);
  fs::last_write_time(put("cache/.quantc-1-left", ""), fs::last_write_time(at("cache/a.entry")));
  put("cache/notes.txt", std::string(900'000, 'x'));
  fetch_large("a", 0);
  fetch_large("c", 0);
  unsetenv("QUANTC_CACHE_MB");
  std::set<std::string> names;
  for (const auto& file : fs::directory_iterator(at("cache"))) names.insert(file.path().filename());
  EXPECT_THAT(names, ElementsAre("a.entry", "c.entry", "notes.txt"));
  EXPECT_EQ(fs::status(at("cache/c.entry")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(at("cache"), fs::perms::all);
  EXPECT_EQ(fetch("a"), "bytes of a");  // what anyone could have put there is not loaded
}

TEST_F(Cache, ServesManyAtOnceAndSurvivesBeingUnusable) {
  std::vector<std::future<std::string>> results(8);
  for (auto& result : results) result = std::async(std::launch::async, [&] { return fetch("a"); });
  for (auto& result : results) EXPECT_EQ(result.get(), "bytes of a");
  fs::remove_all(at("cache"));
  put("cache", "a file in the way");
  EXPECT_EQ(fetch("a"), "bytes of a");
}

}  // namespace
}  // namespace quantc::testing
