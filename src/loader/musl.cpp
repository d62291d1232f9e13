// musl's loader: no cache, no SONAME, no versions and no lazy binding, and RUNPATH is inherited like RPATH.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "elf_process.hpp"

namespace cudalink {
namespace {

class MuslProcess final : public ElfProcess {
 public:
  MuslProcess(ElfSystem& system, const std::string& interpreter) : ElfProcess(system) {
    // PREFIX/lib/ld-musl-ARCH.so.1 reads PREFIX/etc/ld-musl-ARCH.path.
    const std::string name = base_name(interpreter);
    const std::string file =
        join_path(folder_of(folder_of(interpreter)), "etc/" + name.substr(0, name.find(".so")) + ".path");
    system_path_ =
        system.files().read_text(system.files().locate(file)).value_or("/lib:/usr/local/lib:/usr/lib");
  }

  std::unique_ptr<Process> clone() const override { return std::make_unique<MuslProcess>(*this); }

  std::vector<Candidate> candidates(const std::string& name, std::size_t needed_by) const override {
    if (name.contains('/')) return {{system_.files().locate(name), {.rule = found_by::path}}};
    std::vector<Candidate> paths;
    const auto add_list = [&](SearchPlace place, std::optional<std::size_t> owner) {
      for (const std::string& entry : split_items(place.list.text(), ":\n")) {
        place.entry = entry;
        place.folder = owner ? expand(entry, *owner) : system_.files().locate(entry);
        paths.push_back({join_path(place.folder, name), place});
      }
    };
    add_list(
        {.rule = found_by::library_path, .list = SearchList(system_.environment.value("LD_LIBRARY_PATH"))},
        std::nullopt);
    for (std::optional owner = needed_by; owner; owner = record_.libraries[*owner].needed_by) {
      const Image& image = image_of(*owner);
      const std::string list = image.runpath.value_or(image.rpath.value_or(""));
      // Any token but $ORIGIN voids the whole list.
      if (replace_all(replace_all(list, "$ORIGIN", ""), "${ORIGIN}", "").contains('$')) continue;
      add_list({.rule = image.runpath ? found_by::runpath : found_by::rpath,
                .list = SearchList(list),
                .owner = record_.libraries[*owner].path()},
               owner);
    }
    add_list({.rule = found_by::default_folder, .list = SearchList(system_path_)}, std::nullopt);
    return paths;
  }

 private:
  bool is_glibc() const override { return false; }
  bool passes_over(const Rejection&) const override { return false; }
  std::optional<Rejection> reject_late(const Image&) const override { return std::nullopt; }

  std::optional<std::size_t> already_loaded(const std::string& name) const override {
    // The loader is the whole C library, and answers to all its traditional names.
    for (const std::string_view part :
         {"libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."}) {
      if (interpreter_ && name.starts_with(part)) return interpreter_;
    }
    return ElfProcess::already_loaded(name);
  }

  std::string system_path_;
};

}  // namespace

bool uses_musl(const Image& image) {
  if (!image.interpreter.empty()) return base_name(image.interpreter).starts_with("ld-musl-");
  return std::ranges::any_of(image.dependencies, [](const Dependency& dependency) {
    return dependency.name == "libc.so" || dependency.name.starts_with("libc.musl-");
  });
}

std::unique_ptr<Process> start_musl_process(ElfSystem& system, const std::string& path,
                                            const Binary& binary) {
  const Image& image = binary.image();
  const std::string interpreter =
      !image.interpreter.empty()
          ? image.interpreter
          : fmt("/lib/ld-musl-{}.so.1", replace_all(lower_case(image.machine), "-", "_"));
  auto process = std::make_unique<MuslProcess>(system, interpreter);
  process->start(path, binary, interpreter);
  return process;
}

}  // namespace cudalink
