#include "xpk/image/transfer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>

#include <fmt/format.h>

#include "tar_file.hpp"
#include "xpk/base/error.hpp"

namespace xpk::image {
namespace {

namespace fs = std::filesystem;

/// An entry of a delivery, and where it goes.
struct Arrival {
  enum class Kind : std::uint8_t { folder, file, link, unwanted };
  Kind kind;
  Path path;
  Path original{};  ///< Of a hard link.
};

bool stays_within(const Path& path) { return path.is_relative() && !has(path, Path("..")); }

/// Decides on the entries of one delivery, in their order.
class Customs {
 public:
  explicit Customs(Path target) : target_(std::move(target)) {}

  bool is_empty() const { return known_.empty(); }

  Arrival admit(archive_entry* entry) {
    using enum Arrival::Kind;
    const char* const text = ::archive_entry_pathname(entry);
    name_ = text == nullptr ? "" : text;
    Arrival arrival{.kind = kind_of(entry), .path = place_of(name_)};
    if (known_.empty()) {
      if (arrival.kind == file) arrival.path = target_;
      if (arrival.path != target_ || arrival.kind == link || arrival.kind == unwanted)
        refuse("was not asked for");
    } else if (!is(arrival.path.parent_path(), folder)) {
      refuse("lies outside its folders, or behind a link");
    }
    if (const char* const original = ::archive_entry_hardlink(entry)) {
      arrival.original = place_of(original);
      if (!is(arrival.original, file)) refuse("is a link to a file that it has not sent");
    }
    if (!known_.emplace(arrival.path, arrival.kind).second) refuse("comes twice");
    if (arrival.kind != unwanted) check_room(arrival);
    return arrival;
  }

 private:
  static Arrival::Kind kind_of(archive_entry* entry) {
    using enum Arrival::Kind;
    const mode_t mode = ::archive_entry_mode(entry);
    if (::archive_entry_hardlink(entry) != nullptr || S_ISREG(mode)) return file;
    if (S_ISDIR(mode)) return folder;
    const char* const end = ::archive_entry_symlink(entry);
    return S_ISLNK(mode) && end != nullptr && stays_within(end) ? link : unwanted;
  }

  Path place_of(const Path& name) const {
    if (!stays_within(name)) refuse("would be written outside " + target_.string());
    return (target_ / name / "").lexically_normal().parent_path();
  }

  bool is(const Path& path, Arrival::Kind kind) const {
    const auto found = known_.find(path);
    return found != known_.end() && found->second == kind;
  }

  void check_room(const Arrival& arrival) const {
    std::error_code absent;
    const fs::file_status present = fs::symlink_status(arrival.path, absent);
    if (!fs::exists(present)) return;
    const bool fits = arrival.kind == Arrival::Kind::folder
                          ? fs::is_directory(present)
                          : fs::is_regular_file(present) || fs::is_symlink(present);
    if (!fits)
      refuse(fmt::format("cannot take the place of {}, which is of another kind",
                         arrival.path.string()));
  }

  [[noreturn]] void refuse(const std::string& complaint) const {
    throw Error(Fault::failure,
                fmt::format("the worker sent '{}', which {}", one_line(name_), one_line(complaint)),
                "Nothing was copied.");
  }

  Path target_;
  std::string name_;
  std::map<Path, Arrival::Kind> known_;
};

constexpr auto delivery_name = "what the worker sent";

void add_as_it_is(TarFile& tar, const Path& path, const std::string& name) {
  struct stat status{};
  const auto refuse = [&](const std::string& cause) {
    throw Error(Fault::failure, fmt::format("cannot read {}: {}", path.string(), cause));
  };
  if (::lstat(path.c_str(), &status) != 0) refuse(last_error().message());
  if (S_ISREG(status.st_mode)) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    if (!file) refuse(last_error().message());
    tar.add(name, status.st_mode, status.st_size);
    if (const std::string cause = tar.copy_from(file, status.st_size); !cause.empty())
      refuse(cause);
  } else if (S_ISLNK(status.st_mode)) {
    tar.add(name, status.st_mode, 0, fs::read_symlink(path));
  } else if (S_ISDIR(status.st_mode)) {
    if (name != ".")
      tar.add(name, status.st_mode);  // The folder that gets it keeps its permissions.
    for (const fs::directory_entry& entry : fs::directory_iterator(path))
      add_as_it_is(tar, entry.path(), name + "/" + entry.path().filename().string());
  }
}

}  // namespace

void pack_as_it_is(const Path& source, const std::string& name, const Path& tar_file) {
  if (fs::canonical(tar_file.parent_path())
          .string()
          .starts_with((fs::canonical(source) / "").string()))
    throw Error(Fault::failure, source.string() + " holds xpk's own temporary files",
                "Set TMPDIR to a folder outside it.");
  // With today's time, no cache in the worker takes a new file for the old one.
  TarFile tar(tar_file, std::time(nullptr));
  add_as_it_is(tar, fs::canonical(source), name);
  tar.close();
}

Delivery::Delivery(Path tar_file, const Path& folder, const std::string& name)
    : tar_file_(std::move(tar_file)),
      target_((fs::weakly_canonical(fs::current_path() / folder) / name / "").parent_path()) {
  TarReader tar(tar_file_, delivery_name);
  Customs customs(target_);
  while (archive_entry* const entry = tar.next()) {
    const Arrival arrival = customs.admit(entry);
    if (arrival.kind == Arrival::Kind::unwanted)
      left_out_.push_back(arrival.path.lexically_relative(target_));
  }
  if (customs.is_empty()) throw Error(Fault::failure, "the worker sent nothing");
}

void Delivery::unpack() const {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  TarReader tar(tar_file_, delivery_name);
  Customs customs(target_);
  while (archive_entry* const entry = tar.next()) {
    const Arrival arrival = customs.admit(entry);
    const bool is_folder = arrival.kind == Arrival::Kind::folder;
    // A folder that is there keeps its permissions.
    if (arrival.kind == Arrival::Kind::unwanted || (is_folder && fs::exists(arrival.path)))
      continue;
    ::archive_entry_set_perm(
        entry, (::archive_entry_perm(entry) | (is_folder ? 0700 : 0600)) & 0777 & ~mask);
    ::archive_entry_copy_pathname(entry, arrival.path.c_str());
    if (!arrival.original.empty()) ::archive_entry_copy_hardlink(entry, arrival.original.c_str());
    tar.extract(entry);
  }
  tar.finish();
}

}  // namespace xpk::image
