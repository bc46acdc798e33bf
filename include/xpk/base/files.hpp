#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

/// Files and folders. Every function throws Error, with the path and the cause, if it fails.
namespace xpk {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close();

 private:
  int number_;
};

/// A folder that only the user can enter, removed with its content at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

/// Reads at most `limits::file_bytes`.
std::string read_file(const Path& path);
std::string read_standard_input();

/// UTF-8 text without its byte order mark. The Error for anything else names `source`.
std::string as_text(std::string bytes, std::string_view source);
std::string read_text_file(const Path& path);

/// Replaces the file in one step, so that no reader and no crash sees half of it. A link is
/// followed, and a file that exists keeps its permissions. A new one gets `permissions`.
void write_file(const Path& path, std::string_view content, int permissions = 0644);

/// False, with errno set, unless everything was written.
bool write_all(int descriptor, std::string_view content);

/// Makes the folder and its parents. The folder itself is closed to other users.
void make_private_folder(const Path& path);

/// Removes the folder with all that is in it, read-only folders too. It need not exist.
void remove_folder(const Path& path);

/// Waits until no other process holds the lock on `path`, and holds it until the result is closed.
[[nodiscard]] Descriptor lock_file(const Path& path);
/// Whether a process holds that lock.
bool is_locked(const Path& path);

}  // namespace xpk
