#pragma once

#include <array>
#include <optional>

#include "xpk/access/connector.hpp"
#include "xpk/process/daemon.hpp"

namespace xpk::local {

/// The control plane, in the order in which it starts.
inline constexpr auto programs = std::to_array<const char*>(
    {"etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"});

/// The folder that holds one local cluster. docs/local.md describes what is in it.
struct Site {
  std::string name;
  Path folder;

  static Site named(const Environment& environment, const std::string& name);
  static std::vector<Site> all(const Environment& environment);

  /// Reaches the cluster through its own kubeconfig, whatever the user's holds.
  access::Link link() const;
  process::Daemon daemon(const std::string& program) const {
    return {.folder = folder, .name = program};
  }
  Path record_file() const { return folder / "cluster.json"; }
  Path token_file() const { return folder / "token"; }
  Path certificate() const { return folder / "pki/apiserver.crt"; }

  bool exists() const;
  /// The programs that do not run.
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
std::string record_of(const std::string& port);
std::string server_url(const std::string& port);

}  // namespace xpk::local
