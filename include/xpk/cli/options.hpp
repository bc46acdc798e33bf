#pragma once

#include <string>

#include "xpk/access/capacity.hpp"
#include "xpk/cli/command.hpp"
#include "xpk/hardware/catalog.hpp"

/// Groups of flags that commands share.
namespace xpk::cli {

/// What every command takes.
struct CommonOptions {
  std::string project{};
  std::string project_number{};
  std::string zone{};
  bool dry_run = false;
  bool preview = false;
  bool force = false;
  bool quiet = false;
  bool verbose = false;
  bool sandbox_kubeconfig = false;
  bool skip_validation = false;
  std::string output = "text";
  std::string spec_file{};
  bool prints_spec = false;

  bool agrees() const { return force || quiet; }
};

/// If the command has an --output of its own, the common one is called --output-format.
void bind(Flags& flags, CommonOptions& options, Command::Kind kind,
          const Strings& more_formats = {});

/// All the flags of a command: its own, and then the common ones, which go to `common`.
struct Declaration {
  Flags flags;
  Action action;

  Declaration(const Command& command, CommonOptions& common);
};

/// Which cluster a command is about.
struct TargetOptions {
  std::string cluster{};
  std::string context{};
  bool is_local = false;
  bool is_kind = false;
  /// A command that can destroy much does not take the cluster from a forgotten setting.
  bool flag_only = false;
};

/// For a command that makes or deletes a cluster.
void bind_cluster(Flags& flags, TargetOptions& options);
void bind_local(Flags& flags, bool& is_local);
/// For a command that needs only Kubernetes.
void bind(Flags& flags, TargetOptions& options);

void bind(Flags& flags, hardware::DeviceOptions& options);
void bind(Flags& flags, access::CapacityOptions& options);

}  // namespace xpk::cli
