// Unpacking an image is slow, so a file's fatbins are read by their headers and unpacked only on demand.

#include "cudalink/kernels/device_code.hpp"

#include <algorithm>
#include <numeric>

#include "cudalink/formats/fatbin_reader.hpp"
#include "cudalink/formats/store.hpp"

namespace cudalink {

DeviceCode::DeviceCode(const Binary& binary, Search search, const Progress& progress) : binary_(&binary) {
  try {
    read(search, progress);
  } catch (const Error& error) {
    problem_ = error;
  }
}

void DeviceCode::read(Search search, const Progress& progress) {
  const Image& image = binary_->image();
  const bool has_usual_sections =
      !image.fatbin_sections.empty() || !image.relocatable_fatbin_sections.empty();
  if (image.has_sections && !has_usual_sections && search == Search::nowhere_else) return;
  const SourcePointer source = binary_->contents().open();
  const Region whole{"the file", 0, source->size()};
  const auto add = [&](std::vector<Fatbin> found, bool relocatable) {
    for (Fatbin& fatbin : found) {
      fatbin.relocatable = relocatable;
      fatbins_.push_back(std::move(fatbin));
    }
  };
  if (binary_->type() == FileType::cubin) return add({read_bare_cubin(*source)}, false);
  if (binary_->type() == FileType::ptx) return add({read_bare_ptx(*source)}, false);
  if (binary_->type() == FileType::fatbin) return add(read_fatbins(*source, whole), false);

  for (const Region& section : image.fatbin_sections) add(read_fatbins(*source, section), false);
  for (const Region& section : image.relocatable_fatbin_sections) add(read_fatbins(*source, section), true);
  if (search == Search::whole_file) {
    std::vector<Region> read_already = image.fatbin_sections;
    std::ranges::copy(image.relocatable_fatbin_sections, std::back_inserter(read_already));
    read_already.push_back({.offset = whole.size});
    std::ranges::sort(read_already, {}, &Region::offset);
    for (std::uint64_t from = 0; const Region& next : read_already) {
      if (next.offset > from)
        add(search_fatbins(*source, {whole.name, from, next.offset - from}, progress), false);
      from = std::max(from, next.offset + next.size);
    }
  } else if (image.has_sections && search == Search::read_only_data) {
    for (const Region& section : image.read_only_data) {
      for (Fatbin& fatbin : search_fatbins(*source, section, progress)) {
        fatbin.is_constant = true;
        // LTO code alone is an input for nvJitLink, which makes it fit any GPU.
        const auto is_lto = [](const DeviceImage& each) { return each.kind == DeviceImage::Kind::lto; };
        if (!std::ranges::all_of(fatbin.images, is_lto)) fatbins_.push_back(std::move(fatbin));
      }
    }
  } else if (!image.has_sections) {
    for (const Region& segment : image.read_only_data) add(search_fatbins(*source, segment, progress), false);
  }
}

std::optional<Strings> DeviceCode::kernels(std::size_t fatbin) const {
  if (fatbins_[fatbin].images.empty()) return Strings{};
  if (binary_ == nullptr) return std::nullopt;
  const DeviceImage* image = cheapest_image(fatbins_[fatbin]);
  try {
    if (auto contents =
            image != nullptr ? read_contents(*binary_->contents().open(), *image) : std::nullopt) {
      toolkit_ = std::max(toolkit_, contents->toolkit);
      return std::move(contents->kernels);
    }
  } catch (const Error& error) {
    if (!problem_) problem_ = error;
  }
  return std::nullopt;
}

bool DeviceCode::has_kernels(std::size_t fatbin) const {
  const auto [known, is_new] = has_kernels_.try_emplace(fatbin);
  if (is_new) known->second = kernels(fatbin) != Strings{};
  return known->second;
}

bool DeviceCode::any_has_kernels(std::vector<std::size_t> fatbins) const {
  const auto is_known_to = [&](const auto& known) {
    return known.second && std::ranges::contains(fatbins, known.first);
  };
  if (std::ranges::any_of(has_kernels_, is_known_to)) return true;
  // One is enough, so ask the cheapest first. Relocatable ones often hold only device functions.
  std::ranges::sort(fatbins, {}, [&](std::size_t fatbin) {
    return std::tuple(fatbins_[fatbin].relocatable, fatbins_[fatbin].size, fatbin);
  });
  return std::ranges::any_of(fatbins, [&](std::size_t fatbin) { return has_kernels(fatbin); });
}

bool DeviceCode::has_kernels() const {
  std::vector<std::size_t> all(fatbins_.size());
  std::ranges::iota(all, 0);
  return any_has_kernels(std::move(all));
}

}  // namespace cudalink
