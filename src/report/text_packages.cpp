// The verdicts that open a report on an environment.
#include <algorithm>

#include "cudalink/report/text.hpp"

namespace cudalink {
namespace {

using Tone = Style::Tone;
using PackageStatus = PackageVerdict::Status;

// With more packages than this, those of which there is little to say share a line.
constexpr std::size_t most_single_rows = 10;

struct VerdictRow {
  const PackageVerdict* verdict = nullptr;
  std::string reason;

  bool operator==(const VerdictRow& other) const {
    return verdict->status == other.verdict->status && reason == other.reason;
  }
};
using VerdictRows = std::vector<VerdictRow>;

Cell cell_for(PackageStatus status) {
  switch (status) {
    case PackageStatus::runs: return {"runs", Tone::good};
    case PackageStatus::degraded: return {"degraded", Tone::warning};
    case PackageStatus::fails: return {"fails", Tone::error};
    case PackageStatus::cpu_only: return {"CPU only", Tone::note};
    case PackageStatus::not_examined: break;
  }
  return {"not examined", Tone::faint};
}

// The worst first.
VerdictRows rows_for(const Diagnosis& diagnosis, std::optional<std::size_t> gpu) {
  VerdictRows rows;
  for (const PackageVerdict& verdict : diagnosis.packages) {
    const bool is_nvidias = verdict.package->reach == GpuPackage::Reach::nvidia_library;
    if (verdict.gpu == gpu && (!is_nvidias || diagnosis.analysis.request.verbose))
      rows.push_back({&verdict, describe(verdict, diagnosis.analysis)});
  }
  std::ranges::stable_sort(rows, {}, [](const VerdictRow& row) {
    constexpr int ranks[] = {2, 1, 0, 3, 4};
    return ranks[static_cast<int>(row.verdict->status)];
  });
  return rows;
}

// What the names on a shared line have in common. Empty for a row that needs its own.
std::string shared_reason(const VerdictRow& row) {
  const PackageVerdict& verdict = *row.verdict;
  const GpuPackage& package = *verdict.package;
  const bool has_condition = package.counts_on_import != nullptr ||
                             (package.framework != nullptr && package.framework->took_preloads &&
                              !package.framework->row->preload_note.empty());
  if (verdict.status == PackageStatus::runs) return has_condition ? row.reason : "";
  if (verdict.status == PackageStatus::cpu_only) return "built without CUDA";
  return verdict.reason == PackageVerdict::Reason::beyond_files
             ? "CUDA is opened, or kernels are made, only at run time"
             : row.reason;
}

std::string shared_lines(const VerdictRows& rows, const Style& style) {
  std::vector<std::pair<VerdictRow, Strings>> groups;
  for (const VerdictRow& row : rows) {
    const VerdictRow key{row.verdict, shared_reason(row)};
    auto group = std::ranges::find(groups, key, &std::pair<VerdictRow, Strings>::first);
    if (group == groups.end()) group = groups.emplace(group, key, Strings());
    group->second.push_back(row.verdict->package->name);
  }
  std::vector<std::vector<Cell>> cells;
  cells.reserve(groups.size());
  for (const auto& [row, names] : groups)
    cells.push_back(
        {cell_for(row.verdict->status), {join(names, ", ") + (row.reason.empty() ? "" : ": " + row.reason)}});
  // A list of names is wrapped even for grep, since any one name stays whole.
  constexpr std::size_t list_width = 160;
  return labelled_text(cells, {style.colour, style.width == 0 ? list_width : style.width}, "  ");
}

std::string single_lines(const VerdictRows& rows, const Style& style) {
  std::vector<std::vector<Cell>> cells;
  for (const auto& [verdict, reason] : rows)
    cells.push_back({cell_for(verdict->status), {verdict->package->label() + ": " + reason}});
  return labelled_text(cells, style, "  ");
}

}  // namespace

std::string packages_text(const Diagnosis& diagnosis, const Style& style) {
  const std::vector<Gpu>& gpus = diagnosis.analysis.target().gpus;
  // GPUs on which all is the same share their rows.
  std::vector<std::pair<VerdictRows, Strings>> blocks;
  if (gpus.empty()) blocks.emplace_back(rows_for(diagnosis, std::nullopt), Strings());
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    VerdictRows rows = rows_for(diagnosis, gpu);
    const auto is_same = [&](const auto& block) {
      return std::ranges::equal(block.first, rows, [](const VerdictRow& one, const VerdictRow& other) {
        return one == other && one.verdict->package == other.verdict->package;
      });
    };
    auto block = std::ranges::find_if(blocks, is_same);
    if (block == blocks.end()) block = blocks.emplace(block, std::move(rows), Strings());
    add_once(block->second, heading_for(gpus[gpu]));
  }
  std::string text;
  for (const auto& [rows, labels] : blocks) {
    if (rows.empty()) continue;
    const bool is_long = rows.size() > most_single_rows && !diagnosis.analysis.request.verbose;
    text +=
        prose_text(labels.empty() ? "packages" : "packages on " + join(labels, ", "), style, Tone::strong) +
        (is_long ? shared_lines(rows, style) : single_lines(rows, style)) + "\n";
  }
  return text;
}

}  // namespace cudalink
