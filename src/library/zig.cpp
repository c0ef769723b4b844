#include "library/zig.h"

#include <algorithm>

#include "library/cache.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::library {
namespace {

/// "-march=armv8.2-a+dotprod" is "-mcpu=generic+v8_2a+dotprod" to Zig.
std::string in_zigs_words(const std::string& argument) {
  constexpr std::string_view kArm = "-march=arm";
  if (!argument.starts_with(kArm)) return argument;
  return "-mcpu=generic+" + replaced(replaced(argument.substr(kArm.size()), ".", "_"), "-a", "a");
}

}  // namespace

bool Zig::is_started_by(const Words& command) {
  return std::ranges::any_of(command, [](const fs::path& word) {
    return word.filename() == "zig" || word.filename() == "python-zig" || word == "ziglang";
  });
}

Zig::Words Zig::find() {
  std::error_code absent;
  const fs::path prefix = fs::canonical("/proc/self/exe", absent).parent_path().parent_path();
  for (const fs::path& python : fs::directory_iterator(prefix / "lib", absent)) {
    for (const char* packages : {"site-packages", "dist-packages"}) {
      if (const auto path = find_program(python / packages / "ziglang/zig")) return {*path};
    }
  }
  for (const char* name : {"zig", "python-zig"}) {
    if (const auto path = find_program(name)) return {*path};
  }
  return {};
}

Zig::Zig(Words command, const std::string& machine, bool is_for_windows)
    : command_(std::move(command)),
      triple_(machine + (is_for_windows ? "-windows-gnu" : "-linux-gnu.2.17")) {
  if (command_.back() == "c++" || command_.back() == "cc") command_.pop_back();
  const ProcessResult answer = run_process(tool("version"));
  if (answer.status != 0) {
    fail_system("{} does not answer as Zig would; name it with no flags, as in --cxx zig",
                quote(join(command_, " ")));
  }
  identity_ = fmt::format("zig {} {}", trim(answer.output), triple_);
}

Zig::Words Zig::compiling(const Words& arguments) const {
  // As a C compiler, it does not build libc++ for a library that needs none.
  Words command = tool(std::ranges::count(arguments, "-shared") > 0 ? "cc" : "c++");
  // Its defaults keep debugging information, with the paths of this machine, and a frame pointer.
  const bool links = std::ranges::count(arguments, "-c") == 0;
  command.insert(command.end(), {"-target", triple_, "-g0", links ? "-s" : "-fomit-frame-pointer"});
  std::ranges::transform(arguments, std::back_inserter(command), in_zigs_words);
  return command;
}

Zig::Words Zig::tool(const std::string& name) const {
  Words command = command_;
  command.push_back(name);
  return command;
}

Variables Zig::variables_for(const fs::path& folder) {
  return {{"ZIG_GLOBAL_CACHE_DIR", fs::absolute(usable_cache().value_or(folder)) / "zig"},
          {"ZIG_LOCAL_CACHE_DIR", folder / "zig-objects"},
          {"SOURCE_DATE_EPOCH", "0"}};
}

}  // namespace quantc::library
