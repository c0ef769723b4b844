#pragma once

namespace quantc::report {

/// A format string, so its braces are doubled.
inline constexpr char kReportStyle[] = R"(
:root {{ --page: #fff; --card: #f4f6f8; --ink: #1b2430; --soft: #5b6675; --line: #d9dee5;
  --blue: #2563c9; --orange: #c8620a; --good: #17794a; --bad: #bd2c2c; }}
@media (prefers-color-scheme: dark) {{ :root {{ --page: #14181e; --card: #1e242d; --ink: #e4e8ee;
  --soft: #9aa5b4; --line: #343d49; --blue: #6ea3f7; --orange: #f0a04b; --good: #4cc38a; --bad: #f47070; }} }}
body {{ font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page);
  max-width: 1000px; margin: 2rem auto; padding: 0 1rem; }}
h1 {{ font-size: 1.5rem; margin: 0; }}
h2 {{ font-size: 1.15rem; margin: 2.2rem 0 .3rem; }}
h1, td, figcaption, .verdict {{ overflow-wrap: anywhere; }}
.note, th, small {{ color: var(--soft); font-weight: normal; }}
.note {{ margin: 0 0 .7rem; }}
.verdict {{ border-left: 5px solid var(--soft); background: var(--card); padding: .7rem 1rem; margin: 1rem 0; }}
.verdict strong {{ display: block; font-size: 1.2rem; }}
.good {{ border-color: var(--good); }} .fair {{ border-color: var(--orange); }} .bad {{ border-color: var(--bad); }}
.cards {{ display: grid; gap: .7rem; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); }}
.cards div, figure {{ background: var(--card); border-radius: 6px; padding: .6rem .8rem; margin: 0; }}
.cards b {{ display: block; font-size: 1.5rem; }}
.tensors, .samples {{ display: grid; gap: .7rem; margin: .5rem 0; font-size: 13px; }}
.tensors {{ grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); }}
.samples {{ grid-template-columns: repeat(auto-fill, minmax(180px, 1fr)); }}
img {{ display: block; height: 128px; max-width: 100%; object-fit: contain; margin: 0 auto .3rem; }}
.pair {{ display: grid; grid-template-columns: 1fr 1fr; gap: 0 .7rem; margin: .5rem 0; }}
.pair img {{ height: auto; }} .pair figcaption {{ grid-column: 1 / -1; font-size: 13px; }}
table {{ border-collapse: collapse; width: 100%; margin: .5rem 0; font-variant-numeric: tabular-nums; }}
th, td {{ text-align: left; padding: .25rem .8rem .25rem 0; border-bottom: 1px solid var(--line); }}
.number {{ text-align: right; white-space: nowrap; }}
pre {{ background: var(--card); padding: .7rem 1rem; border-radius: 6px; white-space: pre-wrap; overflow-wrap: anywhere; }}
summary {{ cursor: pointer; color: var(--blue); }}
svg {{ display: block; width: 100%; }}
svg text {{ font-size: 12px; fill: var(--soft); }}
.grid {{ stroke: var(--line); }}
.slot {{ fill: transparent; }} .layer:hover .slot {{ fill: var(--card); }}
.own {{ fill: var(--blue); color: var(--blue); }}
.share, .bins {{ fill: var(--soft); color: var(--soft); }}
.accumulated {{ fill: none; stroke: var(--orange); stroke-width: 2; color: var(--orange); pointer-events: none; }}
.range {{ fill: var(--blue); opacity: .14; }} .bound {{ stroke: var(--blue); stroke-width: 1.5; }}
)";

}  // namespace quantc::report
