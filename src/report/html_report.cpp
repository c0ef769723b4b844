#include "report/html_report.h"

#include <cmath>

#include "quantc/version.h"
#include "report/charts.h"
#include "report/format.h"
#include "report/html_style.h"
#include "support/encoding.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::report {
namespace {

struct Verdict {
  std::string_view tone;
  std::string title;
  std::string detail;
};

struct Closeness {
  double figure;
  double good;  ///< From here on, as is the next.
  double fair;
  std::string detail;
};

Closeness closeness_of(const EvalResult& measured) {
  const std::string samples = counted(measured.samples, "sample");
  if (measured.cosine)
    return {*measured.cosine, 0.99, 0.95,
            fmt::format("Its embeddings have a mean cosine of {:.4f} with the float model's on {}.",
                        *measured.cosine, samples)};
  if (!measured.agreement) {
    const OutputError& worst =
        *std::ranges::min_element(measured.outputs, {}, &OutputError::sqnr_db);
    return {worst.sqnr_db, 20, 10,
            fmt::format("Its worst output, {}, has a signal {:.1f} dB above its error on {}.",
                        worst.name + worst.slice, worst.sqnr_db, samples)};
  }
  const double share = *measured.agreement;
  if (measured.task == "classify")
    return {share, 97, 90,
            fmt::format("It gives the float model's top class for {:.1f}% of {}.", share, samples)};
  return {share, 95, 85,
          fmt::format("On {}, {:.1f}% {}.", samples, share,
                      replaced(agreement_text(measured), "baseline", "float model"))};
}

Verdict judge_closeness(const EvalResult& measured) {
  const auto [figure, good, fair, detail] = closeness_of(measured);
  if (figure >= good) return {"good", "It answers like the float model", detail};
  if (figure >= fair) return {"fair", "It is close to the float model, but not the same", detail};
  return {"bad", "It does not answer like the float model", detail};
}

/// A gate that met NaN ends with the sample's name, which may be an absolute path.
std::string without_samples(std::vector<std::string> gates) {
  for (std::string& gate : gates) gate = gate.substr(0, gate.find(" for /"));
  return join(gates, "; ");
}

Verdict verdict_of(const Report& report) {
  const auto& measured = report.result.evaluation;
  if (!measured)
    return {"", "Accuracy was not measured",
            "Give --data or --calib to compare it with the float model."};
  if (!report.result.passed())
    return {"bad", "The accuracy gate failed, so no model was written",
            without_samples(measured->failed_gates) + ". Layers in float did not mend it."};
  Verdict verdict = judge_closeness(*measured);
  if (report.options.max_drop || report.options.min_sqnr)
    verdict.detail += " The accuracy gate holds.";
  if (report.options.data.empty())
    verdict.detail += " These are calibration samples, which flatter it; give --data for others.";
  return verdict;
}

Html summary_section(const Report& report) {
  const Verdict verdict = verdict_of(report);
  Html html = markup(R"(<p id="verdict" class="verdict {}"><strong>{}</strong>{}</p>)",
                     verdict.tone, verdict.title, verdict.detail);
  for (const std::string& doubt : report.doubts)
    html += markup(R"(<p class="verdict fair">Warning: {}.</p>)", doubt);
  Html cards;
  const auto add = [&](const std::string& name, const std::string& figure,
                       const std::string& beside) {
    cards += markup("<div>{}<b>{}</b><small>{}</small></div>", name, figure, beside);
  };
  const QuantizeResult& result = report.result;
  const EvalResult measured = result.evaluation.value_or(EvalResult());
  if (const auto metric = measured.metric(); metric && metric->baseline)
    add(replaced(metric->name, "top", "Top"), fmt::format("{:.1f}%", metric->value),
        fmt::format("float: {:.1f}%", *metric->baseline));
  if (measured.agreement)
    add("Agreement", fmt::format("{:.1f}%", *measured.agreement),
        measured.task == "detect"    ? "of confident boxes"
        : measured.task == "segment" ? "of the pixels"
                                     : "with the float top-1");
  if (measured.cosine)
    add("Cosine", fmt::format("{:.4f}", *measured.cosine),
        fmt::format("least: {:.4f}", measured.cosine_min.value()));
  if (measured.sqnr_db)
    add("Signal to noise",
        fmt::format("{:.1f} dB",
                    std::ranges::min(measured.outputs, {}, &OutputError::sqnr_db).sqnr_db),
        "of the worst output or slice");
  add("Size", size_text(result.output_bytes), "float: " + size_text(result.model_bytes));
  add("In int8", fmt::format("{:.1f}%", result.coverage.int8_macs_percent()),
      "of the multiply-adds");
  return html += markup(R"(<div class="cards">{}</div>)", cards);
}

Html section(const char* title, const Html& note, const Html& body) {
  return markup(R"(<h2>{}</h2><p class="note">{}</p>{})"
                "\n",
                title, note, body);
}

/// The first `shown` of `items`, and the rest folded away. `wrap` puts a run of them in its
/// container.
template <class Items, class Draw, class Wrap>
Html folded_list(const Items& items, size_t shown, Draw draw, Wrap wrap) {
  Html first;
  Html rest;
  for (size_t i = 0; i < items.size(); ++i) (i < shown ? first : rest) += draw(items[i]);
  if (items.size() <= shown) return wrap(first);
  return markup("{}<details><summary>{} more</summary>{}</details>", wrap(first),
                items.size() - shown, wrap(rest));
}

Html outputs_section(const Report& report) {
  const auto& measured = report.result.evaluation;
  if (!measured || measured->outputs.size() < 2) return {};
  Html rows;
  for (const OutputError& output : measured->outputs)
    rows += markup(R"(<tr><td>{}{}<td class="number">{:.1f} dB)", output.name, output.slice,
                   output.sqnr_db);
  return section(
      "Outputs", markup("Parts of unlike size, such as boxes and scores, are judged apart."),
      markup(R"(<table><tr><th>Output<th class="number">Signal to noise{}</table>)", rows));
}

Html layers_section(const Report& report) {
  if (report.layers.empty()) return {};
  Html body = layer_chart(report.layers);
  body += folded_list(
      report.layers, 6,
      [](const LayerError& layer) {
        return markup(
            R"(<tr><td>{}<td>{}<td class="number">{:.1f} dB<td class="number">{:.1f} dB<td class="number">{:.1f}%)",
            layer.name, layer.op, layer.own_db, layer.accumulated_db, layer.share_percent);
      },
      [](const Html& rows) {
        return markup(
            R"(<table><tr><th>Layer<th>Operator<th class="number">Own<th class="number">Accumulated)"
            R"(<th class="number">Share{}</table>)",
            rows);
      });
  body += markup("<p>To leave the costliest in float, add:</p><pre>{}</pre>",
                 keep_float_line(report.layers));
  return section(
      "Error by layer",
      markup(
          R"(Signal over noise, so higher is better, from {}. <span class="own">●</span> Own: from rounding )"
          R"(the layer's data and weights. <span class="accumulated">━</span> Accumulated: with all before it. )"
          R"(<span class="share">▮</span> Its estimated share of the error in the outputs.)",
          counted(report.feeds, "sample")),
      body);
}

Html tensors_section(const Report& report) {
  if (report.tensors.empty()) return {};
  const auto draw = [](const quantization::RoundedTensor& tensor) {
    const double clipped = 100.0 * static_cast<double>(tensor.clipped) /
                           static_cast<double>(std::max<int64_t>(1, tensor.values));
    return markup(
        "<figure>{}<figcaption>{}<br><small>{:.3g} to {:.3g}; {:.2g}% "
        "clipped</small></figcaption></figure>",
        tensor_chart(tensor), tensor.name, tensor.covered.low, tensor.covered.high,
        std::round(clipped * 1e4) / 1e4);
  };
  return section(
      "Ranges",
      markup("The values of each 8-bit tensor, after equalization and without exact zeros, on a "
             "logarithmic scale. The shaded part is the chosen range. The costliest layers' data "
             "come first."),
      folded_list(report.tensors, 8, draw, [](const Html& figures) {
        return markup(R"(<div class="tensors">{}</div>)", figures);
      }));
}

Html recovery_section(const Report& report) {
  if (report.result.recovery.empty()) return {};
  Html rows;
  for (const RecoveryStep& step : report.result.recovery)
    rows += markup(R"(<tr><td>{}<td>{}<td class="number">{:.1f} dB)", step.name,
                   rows.text().empty() ? "the start"
                   : step.kept         ? "kept"
                                       : "dropped",
                   step.sqnr_db);
  return section(
      "Recovery steps",
      markup("Each was tried on top of those kept before it, and judged on calibration samples "
             "held back from fitting."),
      markup(R"(<table><tr><th>Step<th>Outcome<th class="number">Signal to noise{}</table>)",
             rows));
}

Html float_section(const Report& report) {
  const std::vector<FloatNode>& nodes = report.result.coverage.float_nodes;
  if (nodes.empty())
    return section("What stayed float", markup("Nothing: every target gives the same bits."), {});
  return section("What stayed float", markup("{}.", counted(nodes.size(), "node")),
                 folded_list(
                     nodes, 10,
                     [](const FloatNode& node) {
                       return markup("<tr><td>{}<td>{}<td>{}", node.name, node.op, node.reason);
                     },
                     [](const Html& rows) {
                       return markup("<table><tr><th>Node<th>Operator<th>Why{}</table>", rows);
                     }));
}

Html classes_section(const Report& report) {
  const auto& measured = report.result.evaluation;
  const auto metric = measured ? measured->metric() : std::nullopt;
  if (!metric) return {};
  const auto change = [](const ClassFigure& one) {
    return one.value - one.baseline.value_or(one.value);
  };
  std::vector<ClassFigure> classes = measured->classes;
  std::ranges::stable_sort(classes, {}, change);
  const auto draw = [&](const ClassFigure& one) {
    return markup(
        R"(<tr><td>{}<td class="number">{:.1f}%<td class="number">{:.1f}%<td class="number">{:+.1f})",
        one.name, one.value - change(one), one.value, change(one));
  };
  return section(
      "By class",
      markup("The {} of each, the largest loss first. A class with few samples moves by chance.",
             metric->name.substr(metric->name.starts_with('m') ? 1 : 0)),
      folded_list(classes, 8, draw, [](const Html& rows) {
        return markup(
            R"(<table><tr><th>Class<th class="number">Float<th class="number">int8<th class="number">Change{}</table>)",
            rows);
      }));
}

Html picture(const std::string& png) {
  return png.empty() ? Html()
                     : markup(R"(<img alt="" src="data:image/png;base64,{}">)", to_base64(png));
}

Html differing_section(const Report& report) {
  if (report.differing.empty()) return {};
  Html body;
  for (const DifferingSample& sample : report.differing) {
    body += markup(R"(<figure class="pair">{}{}<figcaption>{}: {}</figcaption></figure>)",
                   picture(sample.float_png), picture(sample.int8_png), sample.path, sample.remark);
  }
  return section("Where they differ most",
                 report.options.report_images
                     ? markup("Float is on the left, and int8 on the right.")
                     : markup("Add --report-images to see them."),
                 body);
}

Html changed_section(const Report& report) {
  const auto& measured = report.result.evaluation;
  if (!measured || !measured->agreement || measured->task != "classify") return {};
  if (report.changed.empty()) return section("Changed answers", markup("None."), {});
  const auto draw = [](const ChangedSample& sample) {
    return markup(
        R"(<figure>{}<figcaption>Float: {}<br>int8: {}{}<br><small>{}</small></figcaption></figure>)",
        picture(sample.png), sample.float_answer, sample.int8_answer,
        sample.label.empty() ? Html() : markup("<br>Label: {}", sample.label), sample.path);
  };
  const bool is_cut = report.changed.size() == EvalResult::kMostChangedAnswers;
  return section("Changed answers",
                 markup("{}{} whose top class is not the float model's.",
                        is_cut ? "The first " : "", counted(report.changed.size(), "sample")),
                 folded_list(report.changed, 15, draw, [](const Html& figures) {
                   return markup(R"(<div class="samples">{}</div>)", figures);
                 }));
}

Html command_section(const Report& report) {
  if (report.options.command.empty()) return {};
  std::vector<std::string> words;
  std::string flag;
  for (const std::string& word : report.options.command) {
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    const size_t start = equals == std::string::npos ? 0 : equals + 1;
    if (start > 0) flag = word.substr(0, equals);
    // The names of nodes and inputs start with a slash too.
    const bool is_name = flag == "--keep-float" || flag == "--shape" || flag == "--outputs";
    std::vector<std::string> parts =
        flag == "--cxx" ? split(word.substr(start), ' ') : std::vector{word.substr(start)};
    for (std::string& part : parts) part = is_name ? part : shown_path(part).string();
    words.push_back(shell_word(word.substr(0, start) + join(parts, " ")));
    flag = start == 0 ? word : "";
  }
  return section(
      "Repeat this run",
      markup("From the same folder, with quantc {}. A file elsewhere has only its name here.",
             version()),
      markup(R"(<pre id="command">{}</pre>)", join(words, " ")));
}

}  // namespace

fs::path shown_path(const fs::path& path, bool with_folder) {
  if (!path.is_absolute()) return path;
  const fs::path whole = (path.has_filename() ? path : path.parent_path()).lexically_normal();
  fs::path within = whole.lexically_relative(fs::current_path());
  if (fs::current_path().has_filename() && *within.begin() != "..") return within;
  return with_folder ? whole.parent_path().filename() / whole.filename() : whole.filename();
}

std::string to_html(const Report& report) {
  Html body;
  for (const auto part :
       {summary_section, classes_section, differing_section, outputs_section, layers_section,
        tensors_section, recovery_section, float_section, changed_section, command_section})
    body += part(report);
  const QuantizeResult& result = report.result;
  return markup(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{0} in int8</title><style>{1}</style></head>
<body><h1>{0} in int8</h1><p class="note">{2}, by {3}{4}</p>
{5}</body></html>
)",
                report.options.model.filename().string(), markup(kReportStyle),
                shown_path(result.output).string(), result.calib_method,
                result.calib_samples > 0 ? " from " + counted(result.calib_samples, "sample") : "",
                body)
      .text();
}

}  // namespace quantc::report
