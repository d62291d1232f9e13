#include "cudalink/resolve/broken_files.hpp"

#include <algorithm>
#include <cerrno>

#include "cudalink/formats/store.hpp"
#include "cudalink/python/host.hpp"

namespace cudalink {
namespace {

// A system's packagers move and drop files, and leave the RECORD as it was.
bool has_true_record(const Packages& packages, const Distribution& distribution) {
  return !contains({"conda", "rpm", "dpkg", "debian"}, distribution.installer) &&
         packages.conda_record_of(distribution, {distribution.name}) == nullptr;
}

std::optional<BrokenFile> examine_file(const PythonHost& host, const std::string& path, const Claim& claim) {
  BrokenFile file{.path = path, .owner = claim.distribution, .recorded_size = claim.size};
  const auto [binary, error] = host.context.store.find(path);
  // The folder that cannot be entered is named on its own.
  if (binary == nullptr) return error == EACCES ? std::nullopt : std::optional(file);
  file.size = binary->size();
  // A file that was stripped is shorter too, but whole. One that is as recorded is what its maker shipped.
  const bool is_unreadable = binary->problem() && binary->problem()->kind() == Error::Kind::unreadable;
  const bool is_whole = !binary->problem() && binary->is_executable_format();
  if (is_whole || (!is_unreadable && claim.size.value_or(file.size) == file.size)) return std::nullopt;
  file.damage = binary->problem().value_or(Error::damaged("it is " + describe_content(*binary)));
  return file;
}

bool is_largest_of_package(const Packages& packages, const BrokenFile& file) {
  return std::ranges::none_of(packages.files_of(*file.owner).native, [&](const std::string& other) {
    return packages.claims().at(other).front().size > file.recorded_size;
  });
}

bool requires_framework(const PythonHost& host, const Distribution& distribution) {
  return std::ranges::any_of(host.packages.requirements(distribution), [&](const Requirement& requirement) {
    return std::ranges::any_of(host.context.rules.all<PythonFramework>(), [&](const PythonFramework& row) {
      return any_glob_matches(row.distributions, requirement.name);
    });
  });
}

}  // namespace

std::vector<BrokenFile> find_broken_files(const PythonHost& host, const GpuPackages& packages) {
  std::vector<BrokenFile> broken;
  for (const auto& [path, claims] : host.packages.claims()) {
    std::optional<BrokenFile> file = examine_file(host, path, claims.front());
    if (!file || !has_true_record(host.packages, *file->owner)) continue;
    const GpuPackage* package = package_named(packages, file->owner->name);
    file->bears_on_gpu = package != nullptr ? package->reach != GpuPackage::Reach::cpu_build
                                            : requires_framework(host, *file->owner);
    // Whatever needs one of NVIDIA's libraries has a finding of its own.
    file->is_needed =
        !host.is_nvidias(*file->owner) && (is_largest_of_package(host.packages, *file) ||
                                           host.packages.source_of(*file->owner).always_imports_file(path));
    broken.push_back(std::move(*file));
  }
  return broken;
}

GpuPackages with_broken_packages(GpuPackages packages, const std::vector<BrokenFile>& files) {
  for (const BrokenFile& file : files) {
    if ((file.bears_on_gpu || file.is_needed) && package_named(packages, file.owner->name) == nullptr)
      packages.push_back(
          {file.owner->name, file.owner->version, GpuPackage::Reach::broken_files, file.owner});
  }
  return packages;
}

}  // namespace cudalink
