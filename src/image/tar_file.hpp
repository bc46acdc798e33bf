#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <cerrno>
#include <memory>
#include <system_error>
#include <vector>

#include "xpk/base/files.hpp"

namespace xpk::image {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

inline std::error_code last_error() { return {errno, std::generic_category()}; }

/// Writes a tar file in which root owns everything and all has one time. Here and below, every
/// function throws Error on a failure or an interrupt.
class TarFile {
 public:
  TarFile(Path path, time_t time);

  /// `size` bytes must follow.
  void add(const std::string& name, mode_t mode, off_t size = 0, const Path& link_target = {});
  /// Gives the cause if the source cannot be read, and else nothing.
  std::string copy_from(const Descriptor& source, off_t size);
  void close();

 private:
  void check(bool succeeded) const;

  Path path_;
  time_t time_;
  Descriptor file_;
  std::vector<char> block_;
  Archive archive_{::archive_write_new(), ::archive_write_free};
  std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry_{::archive_entry_new(),
                                                                  ::archive_entry_free};
};

/// Goes through a tar file.
class TarReader {
 public:
  /// `name` is what messages call it.
  TarReader(const Path& tar_file, std::string name);

  /// Null at the end.
  archive_entry* next();
  /// Writes the last entry at its path, which must have no link and no "..".
  void extract(archive_entry* entry);
  /// Gives the folders their times and permissions.
  void finish();

 private:
  int check(int result, const Archive& source) const;

  std::string name_;
  Archive tar_{::archive_read_new(), ::archive_read_free};
  Archive disk_{::archive_write_disk_new(), ::archive_write_free};
};

}  // namespace xpk::image
