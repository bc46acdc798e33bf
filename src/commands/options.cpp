#include "xpk/commands/options.hpp"

namespace xpk::commands {

flow::Mode CommonOptions::mode() const {
  if (dry_run) return flow::Mode::dry_run;
  return preview ? flow::Mode::preview : flow::Mode::real;
}

void CommonOptions::check(Problems& problems) const {
  if (!dry_run || !preview) return;
  problems.add("--dry-run and --preview contradict each other",
               "A dry run reads nothing, and a preview reads the cluster. Pass only one.");
}

argv::Declaration declare_flags(const Command& command, CommonOptions& common) {
  Flags flags;
  argv::Action action = command.handler.declare(flags);
  flags.cloud_section("Cluster");
  flags.add("--project ID", common.project,
            "The Google Cloud project. Else XPK_PROJECT, the setting project-id or gcloud's.");
  flags.add("--zone ZONE", common.zone,
            "The zone, such as us-east5-a. Else XPK_ZONE, the setting zone or gcloud's.");

  flags.section("General");
  const auto per_run = [&](std::string_view usage, auto& target, std::string help) -> Flag& {
    Flag& flag = flags.add(usage, target, std::move(help));
    flag.is_per_run = true;
    return flag;
  };
  if (command.handler.kind == argv::Handler::Kind::creates) {
    flags.follow_a_spec = true;
    per_run("--file FILE", common.spec_file,
            "Read options from this YAML spec. Flags override it, and --no-NAME undoes a switch.");
    per_run("--print-spec", common.prints_spec,
            "Print the options as such a spec, and do no more.");
  }
  per_run("--dry-run", common.dry_run, "Print the plan. Start no program and change nothing.")
      .is_negatable = true;
  if (command.handler.kind != argv::Handler::Kind::reads) {
    per_run("--preview", common.preview, "Look at what exists, and print what would change.");
    per_run("--force", common.force, "Agree to every question.");
  }
  per_run("--quiet", common.quiet, "Agree to every question. The output stays the same.")
      .is_negatable = true;
  Flag& output = per_run(flags.find("--output") ? "--output-format FORMAT" : "--output FORMAT",
                         common.output, "How to print the result or the plan.");
  if (output.name == "--output") output.aliases = {"-o"};
  output.choices = {"text", "json", "yaml"};
  append(output.choices, command.more_formats);
  per_run("--verbose", common.verbose, "Show each command as it starts.");
  flags.add("--sandbox-kubeconfig", common.sandbox_kubeconfig, "Leave your kubeconfig as it is.")
      .is_negatable = true;
  flags.add("--skip-validation", common.skip_validation, "Do not check that an image exists.")
      .is_negatable = true;
  flags.add("--project-number NUMBER", common.project_number,
            "Saves looking it up, where xpk grants a role.");
  return {std::move(flags), std::move(action)};
}

void bind_cluster(Flags& flags, Choice& options) {
  flags.section("Cluster");
  flags.add("--cluster CLUSTER", options.cluster,
            options.flag_only ? "The cluster."
                              : "The cluster. Else XPK_CLUSTER or the setting cluster-name.");
  bind_local(flags, options);
}

void bind_local(Flags& flags, Choice& options) {
  flags.section("Cluster");
  flags.add("--local", options.is_local,
            "Use a cluster on this machine, with virtual nodes and no cloud.");
}

void bind(Flags& flags, Choice& options) {
  bind_cluster(flags, options);
  flags.add("--context CONTEXT", options.context,
            "Use the cluster of this kubeconfig context, with no call to gcloud.");
  flags
      .add("--kind-cluster", options.is_kind,
           "Use a cluster of `xpk kind`: that of --cluster, else the current one.")
      .is_negatable = true;
  flags.make_rivals({"--local", "--context", "--kind-cluster"});
}

void bind(Flags& flags, hardware::DeviceOptions& options) {
  flags.section("Hardware");
  flags.add("--tpu-type DEVICE_TYPE", options.tpu_type,
            "One slice, by cores or by topology: v5p-128 or v5p-4x4x4.");
  flags.add("--device-type DEVICE_TYPE", options.device_type, "Any name from `xpk devices list`.");
  flags.make_rivals({"--tpu-type", "--device-type"});
}

void bind(Flags& flags, access::CapacityOptions& options) {
  flags.add("--on-demand", options.on_demand, "Use on-demand VMs.");
  flags.add("--spot", options.spot, "Use Spot VMs, which can be reclaimed at any time.");
  flags.add("--flex", options.flex, "Use flex-start VMs, which start when a workload needs them.");
  flags.add("--reservation LIST", options.reservation,
            "Use these reservations, blocks or sub-blocks, separated by commas.");
  flags.make_rivals({"--on-demand", "--spot", "--flex", "--reservation"});
}

void bind(Flags& flags, cluster::ProvisionerOptions& options) {
  flags.cloud_section("Cluster Toolkit, for A3 Mega, A3 Ultra and A4");
  flags
      .add("--provisioner NAME", options.name,
           "What makes the cluster. Else what made it, or gcloud.")
      .choices = {"gcloud", "gcluster"};
  flags.add("--cluster-state-gcs-bucket NAME", options.bucket,
            "Where Terraform's state is kept. Implies gcluster. Else the setting of that name.");
}

void bind_team(Flags& flags, Choice& options, Choice::Reach reach) {
  options.reach = reach;
  flags.section("Cluster");
  flags.add("--team TEAM", options.team,
            "The team. Else XPK_TEAM or the setting team. The word default stands for none.");
}

void bind_namespace(Flags& flags, Choice& options) {
  flags.section("Cluster");
  flags
      .add("--namespace NAME", options.space,
           "A Kubernetes namespace, in place of a team. Else that of --context, or default.")
      .aliases = {"-n"};
  flags.make_rivals({"--team", "--namespace"});
}

void bind_priority(Flags& flags, std::string& priority) {
  flags.add("--priority LEVEL", priority, "A higher one preempts a lower one.").choices = {
      "very-low", "low", "medium", "high", "very-high"};
}

void bind(Flags& flags, storage::MountOptions& options) {
  flags.section("Storage");
  flags.add("--storage STORAGE", options.storages,
            "Mount this attached storage too. Repeat the flag for more.");
  flags.add("--mount SOURCE:/PATH[:ro]", options.mounts,
            "Mount gs://BUCKET[/FOLDER] or pvc://CLAIM, with no attach. Repeat the flag for more.");
}

void bind_use_image(Flags& flags, bool& uses_image) {
  flags.add("--use-image", uses_image,
            "On a local cluster, run the image's own programs, and not those on your PATH.");
}

}  // namespace xpk::commands
