// Reads a zip's central directory with miniz, and refuses zip bombs and paths that lead out of the archive.

#include "cudalink/formats/zip_directory.hpp"

#include <miniz/miniz.h>

#include <algorithm>

#include "cudalink/base/bytes.hpp"
#include "cudalink/base/error.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/base/text.hpp"

namespace cudalink {
namespace {

// docs/limits.md states these.
constexpr std::uint64_t largest_unpacked = std::uint64_t{32} << 30;
constexpr std::uint64_t largest_at_any_ratio = std::uint64_t{2} << 30;
constexpr std::uint64_t highest_ratio = 100;
constexpr std::size_t longest_name = 500;

constexpr std::uint64_t local_header_size = 30;

// No exception may pass through miniz, which is C.
std::size_t read_for_miniz(void* archive, mz_uint64 offset, void* buffer, std::size_t size) {
  const Source& source = *static_cast<const Source*>(archive);
  try {
    check_extent(offset, size, source.size(), "the directory");
    source.fill(offset, {static_cast<char*>(buffer), size});
    return size;
  } catch (const Error&) {
    return 0;
  }
}

void* allocate_for_miniz(void*, void* old, std::size_t count, std::size_t size) {
  return count * size > largest_read ? nullptr : std::realloc(old, std::max<std::size_t>(count * size, 1));
}

Error damaged_directory(mz_zip_archive& zip) {
  const mz_zip_error error = mz_zip_get_last_error(&zip);
  if (error == MZ_ZIP_FAILED_FINDING_CENTRAL_DIR || error == MZ_ZIP_NOT_AN_ARCHIVE)
    return Error::damaged("truncated: the directory that ends a zip archive is not there");
  return Error::damaged(fmt("malformed: its directory cannot be read ({})", mz_zip_get_error_string(error)));
}

std::string safe_name(std::string_view written) {
  if (written.size() > longest_name) {
    throw Error::unreadable(
        fmt("the name of member {}... is over the limit of {} bytes", written.substr(0, 60), longest_name));
  }
  // Windows' own tools write backslashes.
  const std::string name = replace_all(std::string(written), "\\", "/");
  const bool is_absolute = name.starts_with('/') || (name.size() > 2 && name.substr(1, 2) == ":/");
  if (is_absolute || contains(split(name, "/"), ".."))
    throw Error(Error::Kind::damaged,
                fmt("unsafe: member {} would be unpacked outside the archive's folder", written),
                Error::Reason::unsafe_path);
  return tidy_path(name);
}

ZipMember::Kind kind_of(const mz_zip_archive_file_stat& entry) {
  using enum ZipMember::Kind;
  if (entry.m_is_directory != 0 || std::string_view(entry.m_filename).ends_with('\\')) return folder;
  // A zip that was made on Unix keeps the file's mode in the upper half of its attributes.
  constexpr int made_on_unix = 3;
  constexpr std::uint32_t type_bits = 0170000;
  constexpr std::uint32_t symlink_type = 0120000;
  const std::uint32_t mode = entry.m_external_attr >> 16;
  return entry.m_version_made_by >> 8 == made_on_unix && (mode & type_bits) == symlink_type ? link : file;
}

ZipMember member_of(const mz_zip_archive_file_stat& entry) {
  ZipMember member{.name = safe_name(entry.m_filename),
                   .kind = kind_of(entry),
                   .deflated = entry.m_method == MZ_DEFLATED,
                   .crc = entry.m_crc32,
                   .header_offset = entry.m_local_header_ofs,
                   .packed_size = entry.m_comp_size,
                   .size = entry.m_uncomp_size};
  if (entry.m_is_encrypted != 0) throw Error::unreadable(fmt("member {} is encrypted", member.name));
  if (entry.m_is_supported == 0 && member.kind != ZipMember::Kind::folder) {
    throw Error::unreadable(
        fmt("member {} is compressed by method {}, and only deflate is read; unpack the archive and scan the "
            "folder",
            member.name, entry.m_method));
  }
  return member;
}

void refuse_bombs(const std::vector<ZipMember>& members, std::uint64_t archive_size) {
  std::uint64_t total = 0;
  std::vector<const ZipMember*> by_offset;
  for (const ZipMember& member : members) {
    total += std::min(member.size, largest_unpacked + 1);
    by_offset.push_back(&member);
  }
  if (total > largest_unpacked)
    throw Error::unreadable(fmt("it unpacks to more than the limit of {} GiB", largest_unpacked >> 30));
  if (total > largest_at_any_ratio && total / highest_ratio > archive_size) {
    throw Error::unreadable(
        fmt("it unpacks to {}, {} times its size, as a zip bomb does; above {} GiB the limit is {} times",
            count_of(total, "byte"), with_commas(total / archive_size), largest_at_any_ratio >> 30,
            highest_ratio));
  }
  std::ranges::sort(by_offset, {}, &ZipMember::header_offset);
  for (std::uint64_t end = 0; const ZipMember* member : by_offset) {
    if (member->header_offset < end)
      throw Error::damaged(fmt("malformed: member {} overlaps another, as in a zip bomb", member->name));
    check_extent(member->header_offset, member->packed_size, archive_size, "member " + member->name);
    end = member->header_offset + local_header_size + member->packed_size;
  }
}

}  // namespace

std::vector<ZipMember> read_zip_directory(const Source& archive) {
  mz_zip_archive zip{};
  zip.m_pRead = read_for_miniz;
  zip.m_pRealloc = allocate_for_miniz;
  zip.m_pIO_opaque = const_cast<Source*>(&archive);
  if (mz_zip_reader_init(&zip, archive.size(), MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY) == 0)
    throw damaged_directory(zip);
  const std::unique_ptr<mz_zip_archive, decltype(&mz_zip_reader_end)> closer(&zip, mz_zip_reader_end);
  const mz_uint count = mz_zip_reader_get_num_files(&zip);
  if (count > most_zip_entries) {
    throw Error::unreadable(
        fmt("it has {}, over the limit of {}", count_of(count, "member"), with_commas(most_zip_entries)));
  }
  std::vector<ZipMember> members;
  for (mz_uint index = 0; index < count; ++index) {
    mz_zip_archive_file_stat entry;
    if (mz_zip_reader_file_stat(&zip, index, &entry) == 0) throw damaged_directory(zip);
    members.push_back(member_of(entry));
  }
  refuse_bombs(members, archive.size());
  return members;
}

}  // namespace cudalink
