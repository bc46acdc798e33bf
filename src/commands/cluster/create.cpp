#include <fmt/format.h>

#include "parts.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/flow/clusters.hpp"

namespace xpk::commands {
namespace {

void bind_storage(Flags& flags, cluster::Options& options) {
  flags.cloud_section("Identity and storage");
  flags.add("--enable-workload-identity", options.identity,
            "Let pods use Google Cloud as service accounts.");
  for (std::size_t index = 0; index < cluster::drivers.size(); ++index) {
    const cluster::Driver& driver = cluster::drivers.at(index);
    flags.add(driver.flag, options.drivers_wanted.at(index),
              fmt::format("Switch on the driver for {}.", driver.storage));
  }
  flags.add("--enable-legacy-lustre-port", options.legacy_lustre_port,
            "For Lustre instances that use the old port.");
}

void bind_gke(Flags& flags, cluster::Options& options) {
  flags.cloud_section("GKE");
  flags.add("--gke-version VERSION", options.gke_version,
            "A version of the regular channel. Else the default of the rapid channel.");
  flags.section("GKE");
  flags.add("--default-pool-cpu-machine-type TYPE", options.default_machine_type,
            "The machines that run the controllers and DNS.");
  flags.add("--default-pool-cpu-num-nodes N", options.default_nodes,
            "How many of them to start with.");
  flags.add("--cluster-cpu-machine-type TYPE", options.old_default_machine_type,
            "The old name of --default-pool-cpu-machine-type.");
  flags.cloud_section("GKE");
  flags.add("--custom-cluster-arguments FLAGS", options.cluster_arguments,
            "More for `gcloud container clusters create`.");
  bind_node_pools(flags, options);

  cluster::PrivacyOptions& privacy = options.privacy;
  flags.cloud_section("Private cluster (each flag implies --private)");
  flags.add("--private", privacy.is_private,
            "Give the nodes no public address, and let in only this machine's.");
  flags
      .add("--authorized-networks CIDR", privacy.networks,
           "Let in these ranges too, in place of those before.")
      .takes_many = true;
  flags.add("--enable-private-endpoint", privacy.private_endpoint,
            "Give the control plane no public address.");
  flags.add("--private-endpoint-subnetwork NAME", privacy.endpoint_subnetwork,
            "The same, with the subnet of its private one.");
  flags.add("--enable-master-global-access", privacy.global_access,
            "Let every region reach the private address.");
}

void bind_fallback(Flags& flags, cluster::FallbackOptions& options) {
  flags.cloud_section("If the zone has no capacity");
  flags.add("--fallback-zones LIST", options.zones,
            "Try these zones in turn, separated by commas, until all slices stand in one.");
  flags
      .add("--fallback-capacity LIST", options.kinds,
           "Then try all zones with each of these: on-demand, spot or flex.")
      .suggestions = {"on-demand", "spot", "flex"};
  flags.add("--retry-for DURATION", options.retry_for,
            "Start over every five minutes for this long, such as 6h.");
}

void bind_tensorboard(Flags& flags, cluster::FeatureOptions& options) {
  flags.cloud_section("Vertex TensorBoard");
  flags.add("--create-vertex-tensorboard", options.tensorboard,
            "Give the cluster an instance, or use the one that has its name.");
  flags.add("--tensorboard-name NAME", options.board.name, "Its name. Else CLUSTER-tb-instance.");
  flags.add("--tensorboard-region REGION", options.board.region, "Its region.");
}

void bind_features(Flags& flags, cluster::FeatureOptions& options) {
  if (options.ray) {
    flags.cloud_section("Ray");
    flags.add("--ray-version TAG", options.ray_version, "A tag of rayproject/ray. Required.");
  }
  flags.section("Pathways");
  if (!options.pathways) {
    flags.add("--enable-pathways", options.pathways,
              "Add the CPU pool that Pathways workloads need.");
  }
  flags.add("--pathways-gce-machine-type TYPE", options.pathways_machine_type,
            "The machines of the CPU pool, with at least 49 vCPUs and 233 GiB.");

  flags.cloud_section("Multi-tier checkpointing");
  flags.add("--enable-mtc", options.checkpointing,
            "Keep checkpoints in the nodes' memory, and back them up.");
  flags.add("--mtc-ramdisk-size SIZE", options.checkpoints.ramdisk_size,
            "How much memory, such as 32Gi.");
  flags.add("--mtc-gcs-bucket NAME", options.checkpoints.bucket, "The bucket for the backups.");
  flags.add("--mtc-toleration-key KEY", options.checkpoints.toleration_key,
            "The taint of the nodes. Else that of their accelerator.");

  bind_tensorboard(flags, options);
  flags.cloud_section("ML diagnostics");
  flags.add("--managed-mldiagnostics", options.diagnostics,
            "Switch them on, and give the nodes' service account the roles that they need.");
}

void bind_start(Flags& flags, Choice& options) {
  flags.section("With --local");
  flags.add("--run", options.runs,
            "Run the pods on this machine, and not only place them. The cluster remembers it.");
  flags.add("--controllers DIR", options.controllers,
            "With --run, run the real JobSet and Kueue from this folder, or the driver `built-in`. "
            "Else those in the tools folder, if it has them.");
  flags.add("--crds DIR", options.crds,
            "Check JobSets and queues against the real CRDs in this folder.");
  flags.add("--port N", options.port, "The API server's port on 127.0.0.1. Else a free one.");
}

Json json_of(std::span<const cluster::Attempt> attempts) {
  Json items = Json::array();
  for (const auto& [candidate, tries, outcome] : attempts)
    items.push_back({{"zone", candidate.zone},
                     {"capacity", access::short_name(candidate.kind)},
                     {"tries", tries},
                     {"outcome", outcome}});
  return items;
}

ExitCode provision(Session& session, flow::Backend& backend, const flow::WholeSpec& asked) {
  const auto [made, pools] = flow::create_whole(session.run(), session.begin(backend), asked);
  if (made.failure) throw plan::StepError(*made.failure);
  if (made.is_declined) return ExitCode::failure;

  const access::Link& link = made.link;
  Json result = hardware_json(made);
  result.update({{"name", made.spec.name}, {"context", link.context.name}});
  if (link.gke) result.update({{"project", link.gke->project}, {"location", link.gke->location}});
  if (!link.abilities.has_real_nodes) result["runs_pods"] = link.abilities.runs_pods;
  std::string text = hardware_line(made);
  if (made.spec.fallback && link.gke) {
    const std::string_view capacity =
        access::short_name(made.spec.capacity.value_or(access::Capacity()).kind);
    result.update({{"capacity", capacity}, {"attempts", json_of(made.attempts)}});
    text += fmt::format("It is in {}, with {} capacity.\n", made.zone, capacity);
  }
  if (asked.pools) result["pools"] = Json::array();
  for (const flow::Provisioned& pool : pools) {
    result["pools"].push_back(hardware_json(pool));
    text += hardware_line(pool);
  }
  if (asked.teams) {
    Strings names;
    std::ranges::transform(*asked.teams, std::back_inserter(names), &cluster::TeamSpec::name);
    result["teams"] = names;
    text += names.empty() ? "It has no teams.\n" : fmt::format("Its teams: {}.\n", some_of(names));
  }
  session.print(result, text + cost_line(made.cost));
  note_next_steps(session, made);
  for (const flow::Provisioned& pool : pools) note_next_steps(session, pool);
  return ExitCode::success;
}

struct ClusterCreate {
  Choice target;
  cluster::Options options;
  bool is_from_toolkit = false;
  Parts parts;

  void bind(Flags& flags) {
    bind_cluster(flags, target);
    bind_hardware(flags, options);
    bind_capacity(flags, options);
    bind_fallback(flags, options.fallback);
    bind_gke(flags, options);
    bind_storage(flags, options);
    bind_queue(flags, options);
    flags.add("--adapt-from-ct", is_from_toolkit,
              "Make no cluster and no pools: prepare one that Cluster Toolkit made.");
    bind_features(flags, options.features);
    commands::bind(flags, options.provisioner);
    bind_start(flags, target);
    parts.bind(flags);
  }

  ExitCode run(Session& session) {
    flow::Backend& backend = session.choose(target);
    options.project_number = session.common().project_number;
    options.provisioner.configured_bucket = session.config().state_bucket();
    if (is_from_toolkit) options.scope = cluster::Scope::toolkit;
    if (!backend.abilities().has_real_nodes) options.scope = cluster::Scope::virtual_nodes;
    return provision(session, backend,
                     parts.check(session, backend,
                                 cluster::make_spec(session.problems(), backend.target().cluster,
                                                    options, session.environment())));
  }
};

struct PathwaysClusterCreate : ClusterCreate {
  PathwaysClusterCreate() { options.features.pathways = true; }
};

struct RayClusterCreate : ClusterCreate {
  RayClusterCreate() { options.features.ray = true; }
};

struct ClusterAdapt : OnCluster {
  cluster::Options options{.scope = cluster::Scope::adapt};
  Parts parts;

  void bind(Flags& flags) {
    OnCluster::bind(flags);
    bind_hardware(flags, options);
    bind_capacity(flags, options);
    bind_storage(flags, options);
    bind_queue(flags, options);
    bind_tensorboard(flags, options.features);
    parts.bind(flags);
  }

  ExitCode run(Session& session) {
    Problems& problems = session.problems();
    flow::Backend& backend = session.choose(target);
    const cluster::Spec spec =
        cluster::make_spec(problems, backend.target().cluster, options, session.environment());
    if (!backend.abilities().has_controllers) {
      problems.add("a local cluster needs no adapting",
                   "To change it, type create in place of adapt.");
    } else if (!backend.target().is_on_gke()) {
      if (!target.is_kind && trim(target.cluster).empty() && !target.context.starts_with("gke_")) {
        problems.add("--cluster is required",
                     "It names the records that workload commands look for.");
      }
      if (spec.identity || !spec.addons.empty() || spec.autoprovisioning ||
          spec.features.tensorboard) {
        problems.add(
            "--context cannot switch on identity, a driver, auto-provisioning or TensorBoard",
            "Those need Google Cloud. Leave them out, or name the cluster by --project "
            "and --zone.");
      }
    }
    return provision(session, backend, parts.check(session, backend, spec));
  }
};

}  // namespace

Commands cluster_create_commands() {
  return {
      {.name = "cluster create",
       .summary = "Create a cluster, or change one to match the flags.",
       .examples =
           "xpk cluster create --cluster demo --tpu-type v5p-128 --num-slices 2 --spot\n"
           "xpk cluster create --cluster gpus --device-type h200-141gb-8 --num-nodes 4 "
           "--reservation my-reservation\n"
           "xpk cluster create --cluster demo --tpu-type v5p-128 --spot --fallback-zones "
           "us-east5-b,us-east1-d --retry-for 6h\n"
           "xpk cluster create --cluster demo --tpu-type v5p-128 --num-slices 2 --local\n"
           "xpk cluster create --cluster demo --tpu-type v5p-16 --num-slices 2 --local --run",
       .handler = argv::creates<ClusterCreate>},
      {.name = "cluster create-pathways",
       .summary = "Create a cluster with the CPU pool that Pathways workloads need.",
       .examples =
           "xpk cluster create-pathways --cluster demo --tpu-type v5p-128 --num-slices 2 --spot",
       .handler = argv::creates<PathwaysClusterCreate>},
      {.name = "cluster create-ray",
       .summary = "Create a cluster with Ray running on all its TPU VMs.",
       .examples =
           "xpk cluster create-ray --cluster demo --tpu-type v6e-16 --spot --ray-version 2.46.0",
       .handler = argv::creates<RayClusterCreate>},
      {.name = "cluster adapt",
       .summary = "Prepare a cluster that has its nodes already for xpk's workloads.",
       .examples = "xpk cluster adapt --cluster theirs --tpu-type v6e-256 --num-slices 4",
       .handler = argv::creates<ClusterAdapt>},
  };
}

}  // namespace xpk::commands
