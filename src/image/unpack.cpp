#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <memory>

#include <fmt/format.h>

#include "xpk/image/layer.hpp"
#include "xpk/process/interrupts.hpp"

namespace xpk::image {

void unpack(const Path& tar_file, const Path& folder) {
  using Archive = std::unique_ptr<archive, int (*)(archive*)>;
  const Archive tar(::archive_read_new(), ::archive_read_free);
  const Archive disk(::archive_write_disk_new(), ::archive_write_free);
  const auto check = [&](int result, const Archive& source) {
    if (process::interrupt_arrived()) throw Error(Fault::interrupted, "interrupted");
    if (result >= ARCHIVE_WARN) return result;
    const char* const cause = ::archive_error_string(source.get());
    throw Error(Fault::failure, fmt::format("cannot unpack {}: {}", tar_file.string(),
                                            cause == nullptr ? "it is damaged" : cause));
  };
  ::archive_read_support_format_tar(tar.get());
  ::archive_write_disk_set_options(disk.get(), ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_PERM |
                                                   ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                                   ARCHIVE_EXTRACT_SECURE_SYMLINKS);
  constexpr std::size_t read_bytes = std::size_t{128} * 1024;
  check(::archive_read_open_filename(tar.get(), tar_file.c_str(), read_bytes), tar);

  // The check for links covers the whole path, so the folder's own must have none.
  const std::string root = std::filesystem::canonical(folder).string() + "/";
  archive_entry* entry = nullptr;
  while (check(::archive_read_next_header(tar.get(), &entry), tar) != ARCHIVE_EOF) {
    const mode_t mode = ::archive_entry_mode(entry);
    if (S_ISCHR(mode) || S_ISBLK(mode)) continue;
    ::archive_entry_set_perm(entry, mode & ~(S_ISUID | S_ISGID));
    ::archive_entry_copy_pathname(entry, (root + ::archive_entry_pathname(entry)).c_str());
    if (const char* const original = ::archive_entry_hardlink(entry)) {
      const std::string path = root + original;
      std::error_code absent;  // A later layer of an image may have deleted it.
      if (!std::filesystem::exists(std::filesystem::symlink_status(path, absent))) continue;
      ::archive_entry_copy_hardlink(entry, path.c_str());
    }
    check(::archive_write_header(disk.get(), entry), disk);
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    while (check(::archive_read_data_block(tar.get(), &block, &size, &offset), tar) !=
           ARCHIVE_EOF) {
      const bool is_written = ::archive_write_data_block(disk.get(), block, size, offset) >= 0;
      check(is_written ? ARCHIVE_OK : ARCHIVE_FATAL, disk);
    }
  }
  check(::archive_write_close(disk.get()), disk);
}

}  // namespace xpk::image
