// The driver is a library, a kernel module and device nodes. This reads what the files show of each.

#include "cudalink/machine/driver_stack.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/inputs/context.hpp"
#include "cudalink/loader/process.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

void add_driver_stage(Load& load, std::size_t opener) {
  static const RunTimeLibrary driver_row{.name = "the driver", .names = {"libcuda.so.1"}};
  load.stages.push_back({load.process->open(driver_row.names.front(), {.caller = opener, .bind_now = false}),
                         &driver_row, opener});
}

DriverLibrary::Kind kind_of(const FileSystem& files, const std::string& path, const Binary& binary) {
  const std::string folder = base_name(folder_of(files.real_path(path)));
  // Size alone would not do: WSL's real library is as small as the stub. That one needs libc, and the stub
  // nothing.
  const bool is_stub = binary.size() < (1 << 20) && binary.image().dependencies.empty() &&
                       binary.contents().symbols().defines("cuMemAllocManaged");
  if (is_stub || folder == "stubs" || base_name(folder_of(path)) == "stubs") return DriverLibrary::Kind::stub;
  const bool is_compat = folder.ends_with("compat") || files.real_path(path).contains("/compat/lib");
  return is_compat ? DriverLibrary::Kind::compat : DriverLibrary::Kind::driver;
}

DriverLibrary describe_library(Context& context, const Load& load, std::size_t index) {
  const FileSystem& files = *context.files;
  const Library& library = load.library(index);
  DriverLibrary found{kind_of(files, library.path(), *library.binary), files.real_path(library.path()),
                      library.file, library_version(files.real_path(library.path()))};
  // WSL's is libcuda.so.1.1, which says nothing of the release.
  if (found.release < Version(100, 0)) found.release.reset();
  Candidate host;
  for (const Copy& copy : losing_copies(context, load, index, *library.needed_by)) {
    if (host.path.empty() && kind_of(files, copy.file.path, *copy.binary) == DriverLibrary::Kind::driver)
      host = copy.file;
  }
  found.shadow = describe_shadow(context, load, index, host);
  return found;
}

std::optional<Version> kernel_module_release(const FileSystem& files) {
  // The open and the proprietary module word this line differently.
  const std::string text = files.read_text(files.locate("/proc/driver/nvidia/version")).value_or("");
  for (const std::string& word : split_items(split(text, "\n").front(), " \t")) {
    if (auto version = Version::parse(word); version && version->part_count() > 1) return version;
  }
  return std::nullopt;
}

Strings nvidia_cards(const FileSystem& files) {
  Strings cards;
  const std::string bus = files.locate("/sys/bus/pci/devices");
  for (const std::string& address : files.names_in(bus)) {
    const auto field = [&](const char* name) {
      return files.read_text(fmt("{}/{}/{}", bus, address, name)).value_or("");
    };
    if (field("vendor").starts_with("0x10de") && field("class").starts_with("0x03")) cards.push_back(address);
  }
  return cards;
}

Strings gpu_models(const FileSystem& files) {
  Strings models;
  const std::string gpus = files.locate("/proc/driver/nvidia/gpus");
  for (const std::string& address : files.names_in(gpus)) {
    for (const std::string& line :
         split(files.read_text(fmt("{}/{}/information", gpus, address)).value_or(""), "\n")) {
      if (line.starts_with("Model:")) models.emplace_back(trim(line.substr(line.find(':') + 1)));
    }
  }
  return models;
}

// The driver stops at the first item that names no GPU, so the first one decides.
bool hides_every_gpu(const std::string& value, std::size_t card_count) {
  const std::string first(trim(split(value, ",").front()));
  if (first.starts_with("GPU-") || first.starts_with("MIG-")) return false;
  const auto index = parse_int(first);
  return !index || *index < 0 || (card_count > 0 && static_cast<std::size_t>(*index) >= card_count);
}

void read_machine(const Context& context, DriverStack& stack) {
  const FileSystem& files = *context.files;
  const auto exists = [&](const char* path) { return files.exists(files.locate(path)); };
  stack.kernel_module = kernel_module_release(files);
  stack.pci_gpus = nvidia_cards(files);
  stack.gpu_models = gpu_models(files);
  // Not /dev/nvidiactl: cuInit creates that one even where there is no driver.
  stack.has_device_nodes =
      exists("/dev/dxg") ||
      std::ranges::any_of(files.names_in(files.locate("/dev")),
                          [](const std::string& name) { return glob_matches("nvidia[0-9]*", name); });
  stack.in_container = exists("/.dockerenv") || exists("/run/.containerenv");
  const auto kernel_says_wsl = [&](const char* path) {
    return lower_case(files.read_text(files.locate(path)).value_or("")).contains("microsoft");
  };
  stack.in_wsl = kernel_says_wsl("/proc/sys/kernel/osrelease") || kernel_says_wsl("/proc/version") ||
                 exists("/usr/lib/wsl/lib");
  stack.wsl_has_driver = exists("/usr/lib/wsl/lib/libcuda.so.1");
  const auto visible = context.environment.find("CUDA_VISIBLE_DEVICES");
  if (visible && hides_every_gpu(*visible, stack.pci_gpus.size())) stack.hiding_devices = visible;
}

}  // namespace

Loads with_driver_opened(Loads loads, const Kernels& kernels) {
  for (Load& load : loads) {
    if (load.input.binary->type() != FileType::elf || load.find("cuda")) continue;
    const std::vector<std::size_t> loaded = load.loaded();
    const auto opener = std::ranges::find_if(
        loaded, [&](std::size_t index) { return kernels.find(load.library(index).binary) != nullptr; });
    if (opener != loaded.end()) add_driver_stage(load, *opener);
  }
  return loads;
}

DriverStack find_driver_stack(Context& context, const std::vector<Load>& loads) {
  DriverStack stack;
  std::set<const Binary*> seen;
  bool is_wanted = context.request.needs_gpu;
  for (const Load& load : loads) {
    const auto index = load.input.binary->type() == FileType::elf ? load.find("cuda") : std::nullopt;
    if (!index || *index == load.root()) continue;
    is_wanted = true;
    const Library& library = load.library(*index);
    if (library.state == Library::State::not_found) stack.without_driver.push_back(load.input.shown);
    if (library.is_loaded() && seen.insert(library.binary).second)
      stack.libraries.push_back(describe_library(context, load, *index));
  }
  if (is_wanted) read_machine(context, stack);
  return stack;
}

Load driver_only_load(Context& context, Loader& loader) {
  const std::string self = own_program_path();
  const Binary* binary = context.store.find(self).binary;
  if (binary == nullptr) throw Error::usage("/proc is not mounted, and the driver cannot work without it");
  Load load{.input = {"", self, binary}, .process = loader.start(self, *binary)};
  add_driver_stage(load, 0);
  return load;
}

}  // namespace cudalink
