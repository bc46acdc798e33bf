#include "xpk/image/layer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <set>

#include <fmt/format.h>

#include "tar_file.hpp"
#include "xpk/image/private_files.hpp"

namespace xpk::image {
namespace {

constexpr time_t start_of_2000 = 946'684'800;  // Zip, and so pip, refuses times before 1980.

class Packer {
 public:
  Packer(const Path& root, const IgnoreRules& rules, const Path& tar_file,
         const std::vector<Path>& linked, const AskGit& ask_git)
      : root_(root.string() + "/"),
        rules_(rules),
        linked_(linked),
        ask_git_(ask_git),
        tar_(tar_file, start_of_2000) {
    ::stat(tar_file.parent_path().c_str(), &scratch_);
  }

  Packed pack() && {
    tar_.add(name_in_layer(""), S_IFDIR | 0755);
    add_children("", {});
    problems_.raise(Fault::failure);
    tar_.close();
    return std::move(packed_);
  }

 private:
  struct Verdict {
    IgnoreRules::Verdict of_rules{};
    bool is_withheld = false;

    bool is_out() const { return of_rules.is_ignored || is_withheld; }
  };

  static std::string name_in_layer(const std::string& path) {
    return fmt::format("{}/{}", std::string_view(app_folder).substr(1), path);
  }

  /// `folder` is empty or ends in a slash.
  void add_children(const std::string& folder, Verdict verdict) {
    Strings names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(root_ + folder, error), end; entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error && !verdict.is_out()) refuse(folder, error.message());
    std::ranges::sort(names);
    if (ask_git_ && (folder.empty() || has(names, ".git"))) {
      for (const std::string& path : ask_git_(root_ + folder))
        ignored_by_git_.insert(folder + path);
    }
    for (const std::string& name : names) add(folder + name, judge(folder + name, verdict));
  }

  Verdict judge(const std::string& path, Verdict folder) {
    Verdict verdict{.of_rules = rules_.judge(path, folder.of_rules)};
    if (has(linked_, Path(root_ + path))) return verdict;
    verdict.is_withheld =
        (folder.is_withheld || has_a_private_name(path) || ignored_by_git_.contains(path)) &&
        !rules_.asks_for(path);
    if (verdict.is_withheld && !folder.is_withheld && !verdict.of_rules.is_ignored)
      packed_.withheld.push_back(path);
    return verdict;
  }

  void add(const std::string& path, Verdict verdict) {
    if (verdict.is_out() &&
        !rules_.may_keep_within(
            path, verdict.of_rules.is_ignored ? verdict.of_rules : IgnoreRules::Verdict())) {
      return;
    }
    if (!verdict.is_out() && split(path, '/').back().starts_with(".wh.")) {
      refuse(path, "in an image, a name that starts with .wh. deletes a file");
    }
    struct stat status{};
    if (::lstat((root_ + path).c_str(), &status) != 0) {
      if (!verdict.is_out()) refuse(path, last_error().message());
    } else if (S_ISDIR(status.st_mode)) {
      add_folder(path, status, verdict);
    } else if (verdict.is_out()) {
      return;
    } else if (S_ISREG(status.st_mode)) {
      add_file(path, status);
    } else if (S_ISLNK(status.st_mode)) {
      add_entry(path, status.st_mode, 0, std::filesystem::read_symlink(root_ + path));
    } else {
      packed_.left_out.push_back(path);
    }
  }

  void add_folder(const std::string& path, const struct stat& status, Verdict verdict) {
    if (status.st_dev == scratch_.st_dev && status.st_ino == scratch_.st_ino) return;
    if (has(linked_, Path(root_ + path))) {
      const bool would_loop = root_ + path == "/" + name_in_layer(path);
      if (!verdict.is_out() && !would_loop) add_entry(path, S_IFLNK | 0777, 0, root_ + path);
      return;
    }
    if (verdict.is_out()) {
      held_back_.emplace_back(path, status.st_mode);
    } else {
      add_entry(path, status.st_mode);
    }
    add_children(path + "/", verdict);
    if (!held_back_.empty()) held_back_.pop_back();
  }

  void add_file(const std::string& path, const struct stat& status) {
    const Descriptor file(::open((root_ + path).c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    if (!file) refuse(path, last_error().message());
    if (!problems_.all().empty()) return;  // The walk goes on only to find the other problems.
    if (holds_a_key(file, status.st_size) && !rules_.asks_for(path))
      return packed_.withheld.push_back(path);
    add_entry(path, status.st_mode, status.st_size);
    if (const std::string cause = tar_.copy_from(file, status.st_size); !cause.empty())
      return refuse(path, cause);
    ++packed_.files;
    packed_.bytes += status.st_size;
  }

  bool holds_a_key(const Descriptor& file, off_t size) {
    const ssize_t count = size > most_key_bytes ? 0 : ::pread(file.get(), block_.data(), size, 0);
    return count > 0 && is_a_key({block_.data(), static_cast<std::size_t>(count)});
  }

  void add_entry(const std::string& path, mode_t mode, off_t size = 0, const Path& target = {}) {
    for (const auto& [folder, folder_mode] : std::exchange(held_back_, {})) {
      tar_.add(name_in_layer(folder), folder_mode);
    }
    tar_.add(name_in_layer(path), mode, size, target);
  }

  void refuse(const std::string& path, std::string_view cause) {
    constexpr std::size_t most_problems = 20;
    problems_.add(fmt::format("cannot pack {}{}: {}", root_, path, cause),
                  "Mend that, or leave it out with a line in .dockerignore.");
    if (problems_.all().size() == most_problems) problems_.raise(Fault::failure);
  }

  std::string root_;
  const IgnoreRules& rules_;
  const std::vector<Path>& linked_;
  const AskGit& ask_git_;
  std::set<std::string> ignored_by_git_;
  TarFile tar_;
  struct stat scratch_{};  ///< The folder of the tar file, which may be within the root.
  /// Ignored folders above the current path. They are added only if something in them is kept.
  std::vector<std::pair<std::string, mode_t>> held_back_;
  std::vector<char> block_ = std::vector<char>(most_key_bytes);
  Packed packed_;
  Problems problems_;
};

}  // namespace

Packed pack(const Path& folder, const IgnoreRules& rules, const Path& tar_file,
            const std::vector<Path>& linked, const AskGit& ask_git) {
  return Packer(folder, rules, tar_file, linked, ask_git).pack();
}

}  // namespace xpk::image
