#include "tar_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"
#include "xpk/process/interrupts.hpp"

namespace xpk::image {
namespace {

constexpr int block_bytes = 128 * 1024;

}  // namespace

TarFile::TarFile(Path path, time_t time)
    : path_(std::move(path)),
      time_(time),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)),
      block_(block_bytes) {
  check(static_cast<bool>(file_));
  // Unlike pax, GNU's format has no field that changes from one run to the next.
  ::archive_write_set_format_gnutar(archive_.get());
  ::archive_write_set_bytes_per_block(archive_.get(), block_bytes);
  ::archive_write_set_bytes_in_last_block(archive_.get(), 1);
  check(::archive_write_open_fd(archive_.get(), file_.get()) == ARCHIVE_OK);
}

void TarFile::add(const std::string& name, mode_t mode, off_t size, const Path& link_target) {
  archive_entry* entry = ::archive_entry_clear(entry_.get());
  ::archive_entry_copy_pathname(entry, name.c_str());
  ::archive_entry_set_mode(entry, mode);
  ::archive_entry_set_size(entry, size);
  ::archive_entry_set_mtime(entry, time_, 0);
  if (S_ISLNK(mode)) ::archive_entry_copy_symlink(entry, link_target.c_str());
  check(::archive_write_header(archive_.get(), entry) == ARCHIVE_OK);
}

std::string TarFile::copy_from(const Descriptor& source, off_t size) {
  for (off_t left = size; left > 0;) {
    const ssize_t count = ::read(source.get(), block_.data(), std::min<off_t>(left, block_bytes));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count == 0 ? "it shrank while it was read" : last_error().message();
    check(::archive_write_data(archive_.get(), block_.data(), count) == count);
    left -= count;
  }
  return "";
}

void TarFile::close() { check(::archive_write_close(archive_.get()) == ARCHIVE_OK); }

void TarFile::check(bool succeeded) const {
  if (process::interrupt_arrived()) throw Error(Fault::interrupted, "interrupted");
  if (succeeded) return;
  throw Error(Fault::failure,
              fmt::format("cannot write {}: {}", path_.string(), last_error().message()),
              "TMPDIR chooses where xpk packs files. It needs room for all of them.");
}

TarReader::TarReader(const Path& tar_file, std::string name) : name_(std::move(name)) {
  ::archive_read_support_format_tar(tar_.get());
  ::archive_write_disk_set_options(disk_.get(), ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_PERM |
                                                    ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                                    ARCHIVE_EXTRACT_SECURE_SYMLINKS);
  check(::archive_read_open_filename(tar_.get(), tar_file.c_str(), block_bytes), tar_);
}

int TarReader::check(int result, const Archive& source) const {
  if (process::interrupt_arrived()) throw Error(Fault::interrupted, "interrupted");
  if (result >= ARCHIVE_WARN) return result;
  const char* const cause = ::archive_error_string(source.get());
  throw Error(Fault::failure, fmt::format("cannot unpack {}: {}", name_,
                                          cause == nullptr ? "it is damaged" : one_line(cause)));
}

archive_entry* TarReader::next() {
  archive_entry* entry = nullptr;
  return check(::archive_read_next_header(tar_.get(), &entry), tar_) == ARCHIVE_EOF ? nullptr
                                                                                    : entry;
}

void TarReader::extract(archive_entry* entry) {
  check(::archive_write_header(disk_.get(), entry), disk_);
  const void* block = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  while (check(::archive_read_data_block(tar_.get(), &block, &size, &offset), tar_) !=
         ARCHIVE_EOF) {
    const bool is_written = ::archive_write_data_block(disk_.get(), block, size, offset) >= 0;
    check(is_written ? ARCHIVE_OK : ARCHIVE_FATAL, disk_);
  }
}

void TarReader::finish() { check(::archive_write_close(disk_.get()), disk_); }

}  // namespace xpk::image
