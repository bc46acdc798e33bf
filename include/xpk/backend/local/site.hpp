#pragma once

#include <array>
#include <optional>

#include "xpk/access/connector.hpp"
#include "xpk/agent/folder.hpp"
#include "xpk/process/daemon.hpp"

namespace xpk::backend::local {

/// The context of a local cluster is this and the cluster's name.
inline constexpr std::string_view context_prefix = "xpk-local-";

/// The control plane, in the order in which it starts.
inline constexpr auto programs = std::to_array<const char*>(
    {"etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"});

/// What a cluster whose pods run has besides. Both are xpk itself.
inline constexpr auto agent_daemon = "agent";
inline constexpr auto driver_daemon = "driver";
/// The real controllers, which can take the place of the driver.
inline constexpr auto managers = std::to_array({"jobset", "kueue"});

/// What becomes of pods.
enum class Mode : std::uint8_t { rehearses, runs_plainly, runs_in_sandboxes };

/// The folder that holds one local cluster. docs/local.md describes what is in it.
struct Site {
  std::string name;
  Path folder;
  bool is_temporary = false;  ///< Whether its programs end with this xpk.

  static Site named(const Environment& environment, const std::string& name);
  static std::vector<Site> all(const Environment& environment);

  /// Reaches the cluster through its own kubeconfig, whatever the user's holds.
  kube::Context context() const;
  /// What it can do, once it does or does not run its pods.
  access::Abilities abilities(bool runs) const;
  access::Link link() const {
    return {.cluster = name, .context = context(), .abilities = abilities(runs_pods())};
  }
  agent::Folder agent_folder() const { return {folder}; }
  process::Daemon daemon(const std::string& program) const {
    return {.folder = folder, .name = program, .ends_with_xpk = is_temporary};
  }
  Path record_file() const { return folder / "cluster.json"; }

  bool exists() const;
  Mode mode() const;
  bool runs_pods() const { return mode() != Mode::rehearses; }
  /// The folder that its real managers come from. Empty if it has none.
  Path managers_folder() const;
  /// Those that it needs besides the control plane.
  Strings running_daemons() const;
  /// The programs that should run and do not.
  Strings stopped() const;
  /// Where the API server listens, or last did. Throws Error if a later xpk wrote the folder.
  std::optional<int> port() const;

  /// Both throw Error, with the command that mends it.
  void require_existence() const;
  void require_running() const;

  /// Keeps other xpk processes from making or deleting this cluster until the result is closed.
  [[nodiscard]] Descriptor lock() const;
};

/// What `Site::record_file` holds.
std::string record_of(const std::string& port, Mode mode, const Path& managers_folder);
/// Who does the part of JobSet and Kueue, for the user to read.
std::string describe_controllers(const Path& managers_folder);

std::string server_url(const std::string& port);

}  // namespace xpk::backend::local
