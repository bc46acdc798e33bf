#include <sys/stat.h>

#include "tar_file.hpp"
#include "xpk/image/layer.hpp"

namespace xpk::image {

void unpack(const Path& tar_file, const Path& folder) {
  TarReader tar(tar_file, tar_file.string());
  // The check for links covers the whole path, so the folder's own must have none.
  const std::string root = std::filesystem::canonical(folder).string() + "/";
  while (archive_entry* const entry = tar.next()) {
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
    tar.extract(entry);
  }
  tar.finish();
}

}  // namespace xpk::image
