#include "xpk/base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/text.hpp"

namespace xpk {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const Path& path, int cause = errno) {
  throw Error(Fault::failure, fmt::format("cannot {} {}: {}", verb, path.string(),
                                          std::generic_category().message(cause)));
}

std::string read_to_the_end(int descriptor, const Path& name) {
  std::string bytes;
  std::array<char, 65536> buffer{};
  for (ssize_t count = 0; (count = ::read(descriptor, buffer.data(), buffer.size())) != 0;) {
    if (count < 0) fail_to("read", name);
    bytes.append(buffer.data(), count);
    if (bytes.size() > limits::file_bytes) {
      throw Error(Fault::failure, fmt::format("{} is over the limit of 16 MiB", name.string()));
    }
  }
  return bytes;
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "xpk-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) fail_to("create", pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_to("read", path);
  return read_to_the_end(file.get(), path);
}

std::string read_standard_input() { return read_to_the_end(STDIN_FILENO, "standard input"); }

std::string as_text(std::string bytes, std::string_view source) {
  if (!is_text(bytes)) {
    throw Error(Fault::failure, fmt::format("{} is not UTF-8 text", source),
                "Save it with the UTF-8 encoding.");
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());
  return bytes;
}

std::string read_text_file(const Path& path) { return as_text(read_file(path), path.string()); }

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = ::write(descriptor, content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) content.remove_prefix(count);
  }
  return true;
}

void write_file(const Path& path, std::string_view content, int permissions) {
  struct stat existing{};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {  // A pipe or a device cannot be replaced.
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !write_all(stream.get(), content)) fail_to("write", path);
    return;
  }
  const Path target = exists ? std::filesystem::canonical(path) : path;
  const Path draft = fmt::format("{}.{}.tmp", target.string(), ::getpid());
  const Descriptor file(
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, permissions));
  if (!file) fail_to("write", path);
  if ((exists && ::fchmod(file.get(), existing.st_mode) != 0) || !write_all(file.get(), content) ||
      ::fsync(file.get()) != 0 || ::rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    ::unlink(draft.c_str());
    fail_to("write", path, cause);
  }
}

void make_private_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (error) fail_to("create", path, error.value());
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) fail_to("create", path);
}

void remove_folder(const Path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::remove_all(path, error);
  if (error == std::errc::permission_denied) {
    const auto open_up = [](const Path& entry) {
      std::error_code not_ours;
      if (fs::is_directory(fs::symlink_status(entry, not_ours)))
        fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add, not_ours);
    };
    open_up(path);
    for (fs::recursive_directory_iterator entry(path, error), end; entry != end;
         entry.increment(error)) {
      open_up(entry->path());
    }
    fs::remove_all(path, error);
  }
  if (error) fail_to("remove", path, error.value());
}

bool is_locked(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

Descriptor lock_file(const Path& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) fail_to("lock", path);
  if (::flock(file.get(), LOCK_EX) == 0) return file;
  if (errno == EINTR) throw Error(Fault::interrupted, "interrupted");
  fail_to("lock", path);
}

}  // namespace xpk
