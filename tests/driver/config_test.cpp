// Config files, suggestions, and what the program prints about itself.

#include "testing/demo_commands.h"

namespace quantc::testing {
namespace {

using Config = DemoCommands;

TEST_F(Config, WhatIsPrintedGivesTheSameRunAndPrintsTheSameAgain) {
  const Arguments flags{
      "--scheme",     "relay",  "--global-scale",       "6.50",   "--keep-float", "conv:1",
      "--keep-float", "Gemm",   "--no-float-outputs",   "--mean", "0.3",          "--scale",
      "1/255",        "--seed", "18446744073709551615", "--name", "a \"b\" \\ é"};
  Arguments printing = quantizing(flags);
  printing.emplace_back("--print-config");
  const std::string printed = quantc(printing).output;
  EXPECT_FALSE(fs::exists(at("q.onnx")));
  EXPECT_THAT(printed, HasSubstr("keep-float = [\"conv:1\", \"Gemm\"]\n"));
  put("c.toml", printed);
  EXPECT_EQ(quantc({"quantize", "--config", "c.toml", "--print-config"}).output, printed);
  json({"quantize", "--config", "c.toml", "-o", "again.onnx"});
  EXPECT_EQ(read_file(at("again.onnx")), quantized_bytes(flags));
}

TEST_F(Config, ASectionBeatsTheTopAndTheCommandLineBeatsBoth) {
  put("c.toml",
      "\xef\xbb\xbf"
      "batch = 2\r\ncalib_samples = 9\r\ncrop = [28, 28]\r\nfloat-outputs = false\r\nruns = 3\r\n"
      "[quantize]\r\nbatch = 4\r\nkeep-float = ['a', 'b']\r\n[eval]\r\nmax-drop = 0.5\r\n");
  EXPECT_EQ(
      quantc({"quantize", "--config", "c.toml", "--keep-float", "c", "--print-config"}).output,
      "[quantize]\ncalib-samples = 9\nno-float-outputs = true\nkeep-float = [\"c\"]\nbatch = "
      "4\ncrop = \"28,28\"\n");
  EXPECT_THAT(
      quantc({"quantize", "--config", "c.toml", "--float-outputs", "--print-config"}).output,
      ::testing::Not(HasSubstr("no-float-outputs")));
  EXPECT_EQ(json({"bench", "m.onnx", "--config", "c.toml"})["runs"], 3);
}

TEST_F(Config, MistakesComeWithASuggestion) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, Arguments>>{
           {"\ncalib-metod = 'kl'", {"c.toml, line 2", "did you mean calib-method?"}},
           {"[quantise]\nseed = 1", {"did you mean quantize?"}},
           {"[eval]\nmaxdrop = 1", {"did you mean max-drop?"}},
           {"dynamic = 'yes'", {"true or false"}},
           {"seed = [1, 2]", {"one value"}},
           {"calib = photos", {"c.toml, line 1"}}}) {
    put("c.toml", text);
    expect_refusal(2, {"quantize", "m.onnx", "-o", "q.onnx", "--config", "c.toml"}, words);
  }
  expect_refusal(2, quantizing({"--config", "absent.toml"}), {"absent.toml"});
  expect_refusal(2, quantizing({"--calib-sample=3"}), {"did you mean --calib-samples?"});
  expect_refusal(2, {"run", "m.onnx", "--lables", "x", "a.png"}, {"did you mean --labels?"});
  expect_refusal(2, {"quantise", "m.onnx"}, {"did you mean quantize?"});
}

using Manuals = CommandLine;

TEST_F(Manuals, BashCompletesCommandsFlagsAndValues) {
  put("completion", quantc({"completion", "bash"}).output);
  const auto completed = [&](const std::string& words) {
    return run_process(
               {"bash", "-c",
                "source completion; COMP_WORDS=(" + words +
                    "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _quantc; echo ${COMPREPLY[*]}"},
               at(""))
        .output;
  };
  EXPECT_EQ(completed("quantc qu"), "quantize\n");
  EXPECT_EQ(completed("quantc eval --max-d"), "--max-drop\n");
  EXPECT_EQ(completed("quantc compile --target cu"), "cuda\n");
  EXPECT_EQ(completed("quantc compile m.on"), "\n");
  expect_refusal(2, {"completion", "csh"}, {"bash, fish, zsh"});
}

TEST_F(Manuals, EveryCommandHasAnExampleAndAPlaceInTheManPage) {
  const std::string page = quantc({"man"}).output;
  for (const std::string name : {"quantize", "compile", "run", "eval", "bench", "inspect"}) {
    EXPECT_THAT(quantc({name, "--help"}).output, HasSubstr("Example: quantc " + name));
    EXPECT_THAT(page, HasSubstr(".SS quantc " + name));
  }
  EXPECT_THAT(page, HasSubstr("\\-\\-image\\-input"));
}

TEST_F(Manuals, ATerminalGetsColourUnlessNoColorIsSet) {
  if (!find_program("script")) GTEST_SKIP() << "it needs script(1) for a terminal";
  const auto on_terminal = [&](const std::string& no_colour) {
    return run_process({"env", "TERM=xterm", "NO_COLOR=" + no_colour,
                        "PROGRAM=" + program_path("quantc").string(), "script", "-qc",
                        "\"$PROGRAM\" inspect absent.onnx", "/dev/null"})
        .output;
  };
  EXPECT_THAT(on_terminal(""), HasSubstr("\033[1;31merror"));
  EXPECT_THAT(on_terminal("1"),
              ::testing::AllOf(HasSubstr("error: "), ::testing::Not(HasSubstr("\033"))));
}

}  // namespace
}  // namespace quantc::testing
