#include "xpk/agent/node/sandbox.hpp"

#include <unistd.h>

#include <deque>

namespace xpk::agent {
namespace {

namespace fs = std::filesystem;

process::Argv sandbox_start(const Isolation& isolation, const std::string& host_name) {
  // Without that capability, not even root can make the host writable again.
  return {isolation.bubblewrap, "--unshare-pid", "--as-pid-1", "--die-with-parent", "--unshare-uts",
          "--hostname",         host_name,       "--cap-drop", "CAP_SYS_ADMIN"};
}

/// Where `path` leads among the files of `root`, whose links must not be followed on this machine.
std::string resolve_within(const Path& root, const Path& path) {
  constexpr int most_links = 40;
  Path resolved = "/";
  std::deque<Path> left(path.begin(), path.end());
  for (int links = 0; !left.empty() && links < most_links;) {
    const Path next = (resolved / left.front()).lexically_normal();
    left.pop_front();
    std::error_code no_link;
    const Path target = fs::read_symlink(root / next.relative_path(), no_link);
    if (no_link) {
      resolved = next.has_filename() ? next : next.parent_path();
    } else {
      left.insert(left.begin(), target.begin(), target.end());
      ++links;
    }
  }
  return resolved;
}

/// Shows the files of a root read-only. A mount point cannot be made in a read-only folder, so a
/// folder that lacks one is made anew, and what it holds is bound piece by piece.
class RootBinder {
 public:
  RootBinder(process::Argv& argv, Path root, Strings targets)
      : argv_(argv), root_(std::move(root)), targets_(std::move(targets)) {}

  void bind_entries(const Path& folder) {
    std::error_code error;
    std::vector<fs::directory_entry> entries(
        fs::directory_iterator(root_ / folder.relative_path(), error), {});
    std::ranges::sort(entries);
    for (const fs::directory_entry& entry : entries) {
      const std::string path = folder / entry.path().filename();
      if (has(targets_, path)) continue;
      if (entry.is_symlink(error)) {
        append(argv_, {"--symlink", fs::read_symlink(entry, error), path});
      } else if (lacks_a_target(path)) {
        append(argv_, {"--dir", path});
        bind_entries(path);
      } else {
        append(argv_, {"--ro-bind-try", entry.path(), path});
      }
    }
  }

 private:
  bool lacks_a_target(const std::string& folder) const {
    return std::ranges::any_of(targets_, [&](const std::string& target) {
      std::error_code error;
      return is_within(target, folder) && !fs::exists(root_ / Path(target).relative_path(), error);
    });
  }

  process::Argv& argv_;
  Path root_;
  Strings targets_;
};

}  // namespace

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

process::Argv Isolation::trial(const process::Argv& program) const {
  process::Argv argv = sandbox_start(*this, "trial");
  append(argv, {"--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"});
  if (has_overlays) append(argv, {"--overlay-src", "/etc", "--tmp-overlay", "/etc"});
  append(argv, program);
  return argv;
}

process::Argv in_sandbox(const Isolation& isolation, const Sandbox& sandbox,
                         const process::Argv& command) {
  std::vector<Mount> mounts = sandbox.mounts;
  std::ranges::stable_sort(mounts, {}, &Mount::target);  // Folders come before what is in them.
  Strings outermost = {"/proc", "/dev"};
  const auto is_covered = [&](const std::string& path) {
    return std::ranges::any_of(outermost, [&](auto& other) { return is_within(path, other); });
  };
  for (Mount& mount : mounts) {
    if (is_covered(mount.target)) continue;
    mount.target = resolve_within(sandbox.root, mount.target);
    outermost.push_back(mount.target);
  }

  process::Argv argv = sandbox_start(isolation, sandbox.host_name);
  const bool is_image = sandbox.root != "/";
  if (is_image && ::getuid() != 0) append(argv, {"--unshare-user", "--uid", "0", "--gid", "0"});
  if (is_image && isolation.has_overlays) {
    append(argv, {"--overlay-src", sandbox.root, "--tmp-overlay", "/"});
  } else {
    RootBinder(argv, sandbox.root, outermost).bind_entries("/");
  }
  append(argv, {"--proc", "/proc", "--dev", "/dev"});
  const std::string hidden = resolve_within("/", sandbox.hidden);
  bool is_in_sight = !is_image && !sandbox.hidden.empty();
  for (const Mount& mount : mounts) {
    append(argv, {mount.is_read_only ? "--ro-bind" : "--bind", mount.source, mount.target});
    if (is_within(hidden, mount.target)) is_in_sight = mount.source == mount.target;
  }
  if (is_in_sight) append(argv, {"--tmpfs", hidden});
  append(argv,
         {"--chdir", sandbox.folder, "--info-fd", std::to_string(sandbox_info_descriptor), "--"});
  append(argv, command);
  return argv;
}

}  // namespace xpk::agent
