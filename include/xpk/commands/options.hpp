#pragma once

#include "xpk/argv/command.hpp"
#include "xpk/backend/choice.hpp"

/// Groups of flags that commands share.
namespace xpk::commands {

using argv::Command;
using argv::ExitCode;
using argv::Flag;
using argv::Flags;
using backend::Choice;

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

  flow::Mode mode() const;
  /// Adds a problem if the two ways of only showing a plan are both asked for.
  void check(Problems& problems) const;
};

/// All the flags of a command: its own, and then the common ones, which go to `common`. If it has
/// an --output of its own, the common one is called --output-format.
argv::Declaration declare_flags(const Command& command, CommonOptions& common);

/// For a command that makes or deletes a cluster.
void bind_cluster(Flags& flags, Choice& options);
void bind_local(Flags& flags, Choice& options);
/// For a command that needs only Kubernetes.
void bind(Flags& flags, Choice& options);
/// For a command about jobs or storage. With `any_namespace`, that of --context is the default.
void bind_team(Flags& flags, Choice& options, Choice::Reach reach = Choice::Reach::any_namespace);
void bind_namespace(Flags& flags, Choice& options);

void bind(Flags& flags, hardware::DeviceOptions& options);
void bind(Flags& flags, access::CapacityOptions& options);
/// These are for commands that start pods.
void bind(Flags& flags, storage::MountOptions& options);
void bind_priority(Flags& flags, std::string& priority);
void bind_use_image(Flags& flags, bool& uses_image);

void bind(Flags& flags, cluster::ProvisionerOptions& options);

/// For a command that needs only Kubernetes, and so takes any kind of cluster.
struct OnCluster {
  Choice target{};

  void bind(Flags& flags) { commands::bind(flags, target); }
};

/// For a command about the batch jobs, the shells or the storage of one team.
template <Choice::Reach reach = Choice::Reach::any_namespace>
struct InTeam : OnCluster {
  void bind(Flags& flags) {
    OnCluster::bind(flags);
    bind_team(flags, target, reach);
  }
};

/// For a command about the workloads of one team, or of any namespace.
struct InNamespace : InTeam<> {
  void bind(Flags& flags) {
    InTeam::bind(flags);
    bind_namespace(flags, target);
  }
};

}  // namespace xpk::commands
