#include "xpk/cli/options.hpp"

namespace xpk::cli {

void bind(Flags& flags, CommonOptions& options, Command::Kind kind, const Strings& more_formats) {
  flags.cloud_section("Cluster");
  flags.add("--project ID", options.project,
            "The Google Cloud project. Else XPK_PROJECT, the setting project-id or gcloud's.");
  flags.add("--zone ZONE", options.zone,
            "The zone, such as us-east5-a. Else XPK_ZONE, the setting zone or gcloud's.");

  flags.section("General");
  const auto per_run = [&](std::string_view usage, auto& target, std::string help) -> Flag& {
    Flag& flag = flags.add(usage, target, std::move(help));
    flag.is_per_run = true;
    return flag;
  };
  if (kind == Command::Kind::creates) {
    per_run("--file FILE", options.spec_file,
            "Read options from this YAML spec. Flags override it, and --no-NAME undoes a switch.");
    per_run("--print-spec", options.prints_spec,
            "Print the options as such a spec, and do no more.");
  }
  per_run("--dry-run", options.dry_run, "Print the plan. Start no program and change nothing.")
      .is_negatable = true;
  if (kind != Command::Kind::reads) {
    per_run("--preview", options.preview, "Look at what exists, and print what would change.");
    per_run("--force", options.force, "Agree to every question.");
  }
  per_run("--quiet", options.quiet, "Agree to every question. The output stays the same.")
      .is_negatable = true;
  Flag& output = per_run(flags.find("--output") ? "--output-format FORMAT" : "--output FORMAT",
                         options.output, "How to print the result or the plan.");
  output.choices = {"text", "json", "yaml"};
  append(output.choices, more_formats);
  per_run("--verbose", options.verbose, "Show each command as it starts.");
  flags.add("--sandbox-kubeconfig", options.sandbox_kubeconfig, "Leave your kubeconfig as it is.")
      .is_negatable = true;
  flags.add("--skip-validation", options.skip_validation, "Do not check that an image exists.")
      .is_negatable = true;
  flags.add("--project-number NUMBER", options.project_number,
            "Saves looking it up, where xpk grants a role.");
}

Declaration::Declaration(const Command& command, CommonOptions& common)
    : action(command.declare(flags)) {
  bind(flags, common, command.kind, command.more_formats);
}

void bind_cluster(Flags& flags, TargetOptions& options) {
  flags.section("Cluster");
  flags.add("--cluster CLUSTER", options.cluster,
            options.flag_only ? "The cluster."
                              : "The cluster. Else XPK_CLUSTER or the setting cluster-name.");
  bind_local(flags, options.is_local);
}

void bind_local(Flags& flags, bool& is_local) {
  flags.section("Cluster");
  flags.add("--local", is_local, "Use a cluster on this machine, with virtual nodes and no cloud.");
}

void bind(Flags& flags, TargetOptions& options) {
  bind_cluster(flags, options);
  flags.add("--context CONTEXT", options.context,
            "Use the cluster of this kubeconfig context, with no call to gcloud.");
  flags
      .add("--kind-cluster", options.is_kind,
           "Use a cluster of `xpk kind`: that of --cluster, else the current one.")
      .is_negatable = true;
  flags.exclusive({"--local", "--context", "--kind-cluster"});
}

void bind(Flags& flags, hardware::DeviceOptions& options) {
  flags.section("Hardware");
  flags.add("--tpu-type DEVICE_TYPE", options.tpu_type,
            "One slice, by cores or by topology: v5p-128 or v5p-4x4x4.");
  flags.add("--device-type DEVICE_TYPE", options.device_type, "Any name from `xpk devices list`.");
  flags.exclusive({"--tpu-type", "--device-type"});
}

void bind(Flags& flags, access::CapacityOptions& options) {
  flags.add("--on-demand", options.on_demand, "Use on-demand VMs.");
  flags.add("--spot", options.spot, "Use Spot VMs, which can be reclaimed at any time.");
  flags.add("--flex", options.flex, "Use flex-start VMs, which start when a workload needs them.");
  flags.add("--reservation LIST", options.reservation,
            "Use these reservations, blocks or sub-blocks, separated by commas.");
  flags.exclusive({"--on-demand", "--spot", "--flex", "--reservation"});
}

}  // namespace xpk::cli
