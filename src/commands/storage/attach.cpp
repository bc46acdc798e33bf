#include <fmt/format.h>

#include "xpk/commands/commands.hpp"
#include "xpk/flow/storage.hpp"

namespace xpk::commands {
namespace {

void bind_filestore(Flags& flags, storage::Options& options) {
  flags.section("Filestore");
  flags.add("--instance NAME", options.instance, "The instance. Else the name of the storage.");
  flags.add("--vol NAME", options.share,
            options.creates ? "The name of its share." : "Its share. Else the one that it has.");
  Flag& mode = flags.add("--access-mode MODE", options.access_mode,
                         "How VMs may share it. Else ReadWriteMany.");
  mode.choices = {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"};
  mode.aliases = {"--access_mode"};
  if (!options.creates) return;
  flags.add("--size SIZE", options.size, "Its capacity in GiB, or with a unit, as in 2.5TB.");
  Flag& tier = flags.add("--tier TIER", options.tier, "Its service tier.");
  for (const storage::Tier& known : storage::tiers) tier.choices.emplace_back(known.name);
}

std::string attachment_text(const storage::Record& record, const std::string& cluster,
                            bool is_new) {
  return fmt::format("Storage {} is {} attached to cluster {}. {} it at {}{}.\n", record.name,
                     is_new ? "now" : "already", cluster,
                     record.auto_mount
                         ? "Every new workload mounts"
                         : fmt::format("A workload with --storage {} mounts", record.name),
                     record.mount_point, record.readonly ? ", read-only" : "");
}

struct StorageAttach {
  Choice target;
  storage::Options options;

  void bind(Flags& flags) {
    flags.section("Storage");
    flags.add("NAME", options.name, "The name by which workloads know the storage.");
    const Strings types = storage::type_names(options.creates);
    flags
        .add("--type TYPE", options.type,
             (options.creates ? "Must be " : "One of ") + join(types) + ".")
        .suggestions = types;
    flags.add("--mount-point PATH", options.mount_point, "Where containers see it.");
    flags.add("--readonly true|false", options.readonly, "Whether they may only read it.");
    flags.add("--auto-mount true|false", options.auto_mount,
              std::string("Whether every workload mounts it, or only one that names it.") +
                  (options.creates ? " [default: true]" : ""));
    flags.add("--mount-options LIST", options.mount_options,
              options.creates ? "Options of the mount, separated by commas."
                              : "Options of the mount, separated by commas. For a bucket, "
                                "implicit-dirs unless given.");
    flags.add("--manifest FILE", options.manifest,
              options.creates ? "Take the volume and its claim from this YAML file."
                              : "Take the volume and its claim from this YAML file. Required for "
                                "parallelstore, pd and lustre.");
    commands::bind(flags, target);
    bind_team(flags, target, Choice::Reach::team);
    bind_filestore(flags, options);
    if (options.creates) return;

    flags.section("Buckets");
    flags.add("--bucket NAME", options.bucket, "The bucket. Else the name of the storage.");
    flags.add("--size GIB", options.size, "The size of the claim, which limits nothing.");
    flags
        .add("--prefetch-metadata", options.prefetches,
             "List the bucket when it is mounted. On unless switched off.")
        .is_negatable = true;
    flags.cloud_section("Lustre");
    flags.add("--enable-legacy-lustre-port", options.legacy_lustre_port,
              "Have the driver use the port of older instances.");
  }

  ExitCode run(Session& session) {
    flow::Backend& backend = session.choose(target);
    const access::Target& named = backend.target();
    options.space = named.space;
    const storage::Spec spec = storage::make_spec(session.problems(), options);
    check_target(session.problems(), spec, named);
    const std::optional<flow::Attached> attached =
        flow::attach_storage(session.run(), session.begin(backend), spec);
    if (!attached) {
      session.console().say("Nothing was changed.");
      return ExitCode::failure;
    }
    Json result = storage::json_of(attached->record);
    result["cluster"] = named.cluster;
    session.print(
        result, attachment_text(
                    spec.record,
                    named.team.empty() ? named.cluster : named.cluster + ", for team " + named.team,
                    attached->is_new));
    return ExitCode::success;
  }

  static void check_target(Problems& problems, const storage::Spec& spec,
                           const access::Target& named) {
    if (named.context.name.empty()) return;
    if (spec.legacy_lustre_port && named.abilities.has_real_nodes)
      problems.note("Only a cluster on GKE has a use for --enable-legacy-lustre-port.");
    if (spec.type != storage::filestore) return;
    if (!named.abilities.has_real_nodes) {
      problems.note("A local cluster has no Filestore. The storage is Kubernetes objects only.");
    } else if (spec.tier || spec.manifest.empty()) {
      problems.add(fmt::format("context {} names no project for Filestore", named.context.name),
                   "Name the cluster by --project and --zone, or attach with --manifest.");
    }
  }
};

struct StorageCreate : StorageAttach {
  StorageCreate() { options.creates = true; }
};

}  // namespace

Commands storage_attach_commands() {
  return {
      {.name = "storage attach",
       .summary = "Let workloads mount a bucket, a file system or a disk that exists.",
       .examples =
           "xpk storage attach data --cluster demo --type gcsfuse --bucket my-bucket --size 64 "
           "--mount-point /data --readonly true --auto-mount true\n"
           "xpk storage attach scratch --cluster demo --type lustre --manifest lustre.yaml "
           "--mount-point /scratch --readonly false --auto-mount false",
       .handler = argv::creates<StorageAttach>},
      {.name = "storage create",
       .summary = "Create a Filestore instance on the cluster's network, and attach it.",
       .examples = "xpk storage create home --cluster demo --type gcpfilestore --tier BASIC_HDD "
                   "--size 1TB --vol home --mount-point /home --readonly false",
       .handler = argv::creates<StorageCreate>},
  };
}

}  // namespace xpk::commands
