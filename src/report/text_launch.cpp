// The launch test as text.

#include <algorithm>

#include "cudalink/report/text.hpp"

namespace cudalink {
namespace {

using Tone = Style::Tone;

Cell cell_for(const StepResult& result, const Rules& rules) {
  Cell cell{describe(result, rules)};
  if (result.passed()) cell.tone = Tone::good;
  if (result.failed()) cell.tone = Tone::error;
  return cell;
}

std::string own_fatbins_text(const std::vector<OwnLoad>& loads) {
  const auto count = [&](auto matches) { return std::ranges::count_if(loads, matches); };
  const auto disagreeing = count(&OwnLoad::disagrees);
  const auto untried = count([](const OwnLoad& own) {
    return !own.result.passed() && own.result.status != StepResult::Status::driver_error;
  });
  return fmt("own fatbins: the driver loaded {} of {} tried{}; {}",
             count([](const OwnLoad& own) { return own.result.passed(); }), loads.size(),
             untried == 0 ? "" : fmt(" and gave no answer on {}", untried),
             disagreeing == 0 ? "no answer contradicts the prediction"
                              : fmt("it DISAGREES with the prediction on {}", disagreeing));
}

}  // namespace

std::string launch_text(const Analysis& analysis, const Style& style) {
  const Launch& launch = analysis.machine->launch;
  std::vector<std::vector<Cell>> rows;
  if (launch.probe && launch.probe->driver && !analysis.target().described) {
    rows.push_back(
        {{"driver", Tone::faint}, {fmt("{}, {}", launch.probe->driver->label(), launch.probe->library)}});
    for (const ProbedDevice& device : launch.probe->devices) {
      rows.push_back({{fmt("GPU {}", *device.gpu.device), Tone::faint}, {device.gpu.label()}});
      if (launch.status == Launch::Status::skipped) continue;
      rows.push_back({{"  from SASS", Tone::faint}, cell_for(device.sass, analysis.rules)});
      rows.push_back({{"  from PTX", Tone::faint}, cell_for(device.jit, analysis.rules)});
    }
  }
  std::string text =
      table_text(rows, style) +
      style(fmt("launch test {}: {}", status_name(launch.status), describe(launch, analysis.rules))) + "\n";
  if (analysis.fit && !analysis.fit->own_fatbins.empty())
    text += style(own_fatbins_text(analysis.fit->own_fatbins)) + "\n";
  return text;
}

}  // namespace cudalink
