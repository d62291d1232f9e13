#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/report/text.hpp"

namespace cudalink {
namespace {

using Tone = Style::Tone;

Cell cell_for(const KernelFile& file, const Coverage& coverage) {
  switch (coverage.status) {
    case Coverage::Status::native: return {"native", Tone::good};
    case Coverage::Status::jit: return {"JIT", Tone::good};
    case Coverage::Status::none: return {"none", Tone::error};
    case Coverage::Status::unknown: return {"unknown", Tone::warning};
    case Coverage::Status::partial: break;
  }
  const bool by_design = file.traits->nvidia || coverage.loses_only_specific;
  return {fmt("{} {}/{}", by_design ? "own" : "partial", coverage.usable, coverage.fits.size()),
          by_design ? Tone::good : Tone::warning};
}

std::string heading_for(const Gpu& gpu) {
  return gpu.label() + (gpu.driver && gpu.driver->release ? "@" + gpu.driver->release->text() : "");
}

std::vector<Cell> lowest_driver_row(const Target& target) {
  std::vector<Cell> row{{"lowest driver", Tone::strong}};
  for (const LowestDriver& lowest : target.lowest_drivers) {
    row.push_back(lowest.driver
                      ? Cell{lowest.driver->release->text()}
                      : Cell{std::string(status_name(lowest.status)),
                             lowest.status == LowestDriver::Status::none ? Tone::error : Tone::warning});
  }
  return row;
}

// One line for each reason, since a fleet's GPUs mostly share theirs.
Strings lowest_driver_notes(const Target& target) {
  Strings notes;
  for (const LowestDriver& lowest : target.lowest_drivers) {
    add_once(notes, lowest.driver
                        ? fmt("driver {}: for {}", lowest.driver->label(), lowest.reason)
                        : fmt("lowest driver is {}: {}", status_name(lowest.status), lowest.reason));
  }
  return notes;
}

}  // namespace

std::string coverage_text(const Facts& facts, const Style& style) {
  const Target& target = facts.target;
  const bool shows_drivers = target.described && !target.lowest_drivers.empty();
  if (target.gpus.empty() || (facts.kernels.files.empty() && !shows_drivers)) return "";
  std::vector<std::vector<Cell>> rows{{{"kernels", Tone::strong}}};
  for (const Gpu& gpu : target.gpus) rows.front().push_back({heading_for(gpu), Tone::strong});
  std::map<std::string, int> uses_of_name;
  for (const KernelFile& file : facts.kernels.files) ++uses_of_name[base_name(file.shown)];
  Strings notes;
  for (const KernelFile& file : facts.kernels.files) {
    auto& row = rows.emplace_back(
        1, Cell{uses_of_name[base_name(file.shown)] == 1 ? base_name(file.shown) : file.shown});
    for (const Coverage& coverage : file.coverage) {
      if (row.emplace_back(cell_for(file, coverage)).text.starts_with("own"))
        add_once(notes, "own N/M: partial by design; the other fatbins are made for other GPUs");
    }
  }
  if (shows_drivers) {
    rows.push_back(lowest_driver_row(target));
    std::ranges::move(lowest_driver_notes(target), std::back_inserter(notes));
  }
  std::string text = table_text(rows, style);
  for (const std::string& note : notes) text += style(note, Tone::faint) + "\n";
  return text + "\n";
}

}  // namespace cudalink
