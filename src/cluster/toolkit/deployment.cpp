#include "xpk/cluster/toolkit/deployment.hpp"

#include <fmt/format.h>

#include "xpk/base/yaml.hpp"
#include "xpk/cluster/changes.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::cluster {
namespace {

/// Terraform writes its progress first, and its errors last.
std::string complaint_of_gcluster(std::string_view err) {
  const std::size_t found = err.find("Error");
  return std::string(found == std::string_view::npos ? err : err.substr(found));
}

constexpr auto gcluster_rules = std::to_array<plan::ErrorRule>({
    {"could not find default credentials", plan::ErrorKind::unauthenticated,
     "Terraform needs `gcloud auth application-default login`."},
    {"acquiring the state lock", plan::ErrorKind::other,
     "If no other run is at work on this cluster, release it with `terraform force-unlock`."},
});

constexpr plan::Program gcluster_program = {
    .install_hint =
        "Install Cluster Toolkit: "
        "https://cloud.google.com/cluster-toolkit/docs/setup/configure-environment",
    .complaint = complaint_of_gcluster,
    .rules = gcluster_rules,
};

plan::Run gcluster(const Strings& arguments) {
  process::Argv argv = {"gcluster"};
  append(argv, arguments);
  return {.argv = std::move(argv),
          .program = &gcluster_program,
          .deadline = std::chrono::hours(4),
          .goes_on = true};
}

plan::Run terraform(const char* verb, const Deployment& deployment) {
  return gcluster(
      {verb, deployment.terraform_folder().string(), "--download-dependencies", "--auto-approve"});
}

void follow_with(plan::Plan& plan, plan::Step step) { plan.then(plan::Plan({std::move(step)})); }

plan::Step writing(const Path& path, std::string content) {
  return {.title = "Write " + path.string(),
          .action = plan::WriteFile{
              .path = path, .content = std::move(content), .makes_its_folder = true}};
}

plan::Run copying(const std::string& project, const Strings& paths) {
  Strings command = {"storage", "cp", "--recursive"};
  append(command, paths);
  return gcloud::query(command, project);
}

/// Puts the blueprint, and the manifests that the bucket has, in the working directory.
plan::Plan plan_files(const ToolkitState& state, const Blueprint& blueprint,
                      const std::string& project) {
  const Deployment& deployment = state.deployment;
  plan::Plan plan;
  if (state.is_in_bucket || blueprint.document != state.blueprint) {
    plan.add(writing(deployment.blueprint_file(), to_yaml(blueprint.document)));
  }
  for (const auto& [name, text] : blueprint.manifests) {
    plan.add(writing(deployment.manifest_folder() / name, text));
  }
  if (state.is_in_bucket && blueprint.manifests.empty()) {
    follow_with(
        plan, {.title = "Fetch the blueprint's manifests from gs://" + state.bucket,
               .action = copying(project, {deployment.blueprint_url(state.bucket) + deployment.name,
                                           deployment.blueprint_folder().string()})});
  }
  return plan;
}

/// gcluster keeps the state that the folder has.
plan::Step expanding(const Deployment& deployment) {
  return {.title = "Turn the blueprint into Terraform",
          .action = gcluster({"create", "-o", deployment.output_folder().string(),
                              deployment.blueprint_file().string(), "-w", "--force"})};
}

std::string loss_by_terraform(const Spec& spec, const Cloud& cloud, const Contents& contents) {
  const gcloud::NodePool* pool = find_gpu_pool(spec, cloud);
  if (pool == nullptr) return "";
  return loss_of_nodes(*pool,
                       fmt::format("is to have {}, and Terraform makes it anew if it has to",
                                   spec.device.amount(spec.vms())),
                       contents);
}

bool is_deployed(const Spec& spec, const Cloud& cloud) {
  const gcloud::NodePool* pool = find_gpu_pool(spec, cloud);
  return pool != nullptr && pool->status != gcloud::status::error &&
         (pool->autoscales || pool->nodes() == spec.vms());
}

}  // namespace

void check_for_toolkit(Problems& problems, const Spec& spec) {
  if (spec.gpus.blueprint.empty()) {
    Strings names;
    for (const hardware::GpuFamily& family : hardware::GpuFamily::all()) {
      if (!family.blueprint.empty()) names.push_back(family.name);
    }
    problems.add(fmt::format("xpk has no Cluster Toolkit blueprint for {}", spec.device.name),
                 fmt::format("It has them for {}. Leave out --provisioner.", join(names)));
    return;
  }
  const bool has_reservations = spec.capacity && spec.capacity->reservations.size() > 1;
  for (const auto& [what, is_given] : {
           std::pair("more than one reservation", has_reservations),
           std::pair("--num-slices=0", spec.slices == 0),
           std::pair("--private-endpoint-subnetwork", !spec.privacy.endpoint_subnetwork.empty()),
           std::pair("--custom-cluster-arguments", !spec.cluster_arguments.empty()),
           std::pair("--custom-nodepool-arguments", !spec.pool_arguments.empty()),
           std::pair("--enable-legacy-lustre-port", spec.legacy_lustre_port),
           std::pair("--enable-mtc", spec.features.checkpointing.has_value()),
           std::pair("--managed-mldiagnostics", spec.features.diagnostics),
       }) {
    if (!is_given) continue;
    problems.add(fmt::format("a cluster that Cluster Toolkit makes cannot have {}", what),
                 "Leave that out. A new cluster can have it with --provisioner=gcloud.");
  }
}

bool is_from_toolkit(const gcloud::Cluster& cluster, const Deployment& deployment) {
  return cluster.toolkit_deployment == deployment.name;
}

bool may_be_from_toolkit(const gcloud::Cluster& cluster) {
  if (!cluster.toolkit_deployment.empty()) return false;
  Strings types;
  for (const hardware::GpuFamily& family : hardware::GpuFamily::all()) {
    if (family.blueprint.empty()) continue;
    for (const hardware::Device& device : hardware::devices_of(family.name))
      types.push_back(device.machine_type);
  }
  return std::ranges::any_of(cluster.pools, [&](const gcloud::NodePool& pool) {
    return has(types, pool.machine_type) && !pool_index(cluster.ref.name, pool.name) &&
           !is_of_an_added_pool(pool.name);
  });
}

bool records_name_toolkit(plan::Executor& executor, const access::Link& link) {
  const plan::Outcome reply = executor.read(kube::get_objects(
      link.context, "the cluster's records", access::Records::identities(link.cluster)));
  return access::Records::among(kube::objects_of(reply), link.cluster).names_toolkit();
}

void check_room_for_toolkit(const Spec& spec, const Cloud& cloud) {
  PoolChanges pools;
  const gcloud::NodePool* pool = find_gpu_pool(spec, cloud);
  if (pool != nullptr && has_capacity_of(*pool, spec, cloud)) {
    pools.resized = {*pool};
  } else {
    pools.added = {"new"};
    if (pool != nullptr) pools.removed.push_back({.pool = *pool, .reason = ""});
  }
  assign_reservations(spec, cloud.place, cloud.stock, pools);
}

ToolkitState ToolkitState::observe(plan::Executor& executor, const gcloud::Place& place,
                                   const std::string& cluster, const std::string& bucket) {
  ToolkitState state{.deployment = Deployment::of(place, cluster), .bucket = bucket};
  const Deployment& deployment = state.deployment;
  state.has_terraform_folder = std::filesystem::is_directory(deployment.terraform_folder());
  if (!bucket.empty()) {
    const std::string url = deployment.blueprint_url(bucket) + deployment.name + ".yaml";
    const auto look_up = [&](const Strings& command, const std::string& format) {
      plan::Run run = gcloud::query(command, place.project, {"--format=" + format});
      run.tolerated = {plan::ErrorKind::not_found};
      return plan::Step{.title = "Read " + command.back(), .action = std::move(run)};
    };
    // With the format json, gcloud prints "[]" after the file.
    const std::vector<plan::Outcome> replies =
        executor.read({look_up({"storage", "buckets", "describe", "gs://" + bucket}, "json"),
                       look_up({"storage", "cat", url}, "none")});
    if (!replies[0].answered()) {
      throw Error(Fault::failure,
                  fmt::format("the bucket {} for Terraform's state does not exist", bucket),
                  fmt::format("Create it with `gcloud storage buckets create gs://{}`.", bucket));
    }
    state.is_in_bucket = replies[1].answered();
    if (state.is_in_bucket) state.blueprint = parse_yaml(replies[1].out, url);
  }
  if (const Path file = deployment.blueprint_file();
      !state.is_in_bucket && std::filesystem::exists(file)) {
    state.blueprint = parse_yaml(read_text_file(file), file.string());
  }
  return state;
}

bool ToolkitState::is_complete() const {
  return blueprint.is_object() &&
         (has_terraform_folder || !at(blueprint, "/terraform_backend_defaults/type").is_null());
}

Error ToolkitState::lost(std::string_view remedy) const {
  return {
      Fault::failure,
      fmt::format("Cluster Toolkit made cluster {}, and its state is not here", deployment.cluster),
      fmt::format(
          "Run xpk in the folder that has {}{}. {}", deployment.terraform_folder().string(),
          is_in_bucket ? "" : ", or pass the --cluster-state-gcs-bucket that it was made with",
          remedy)};
}

plan::Plan plan_deployment(const Spec& spec, const Cloud& cloud, const Contents& contents,
                           const ToolkitState& state, const std::string& today) {
  const Deployment& deployment = state.deployment;
  if (cloud.cluster && !is_from_toolkit(*cloud.cluster, deployment)) {
    throw Error(
        Fault::failure,
        fmt::format("cluster {} exists, and xpk did not make it with Cluster Toolkit", spec.name),
        "Leave out --provisioner and --cluster-state-gcs-bucket, or choose another name.");
  }
  if (cloud.cluster && !state.is_complete()) {
    throw state.lost("To renew only its queue and controllers, see `xpk cluster adapt --help`.");
  }
  // Without a cluster, a blueprint is that of a run which failed, and whose networks may exist.
  const Blueprint blueprint =
      cloud.cluster ? Blueprint{.document = revise_blueprint(state.blueprint, spec, cloud)}
                    : make_blueprint(spec, cloud, today);
  if (blueprint.document == state.blueprint && is_deployed(spec, cloud)) return {};
  const auto backend = [](const Json& document) {
    return at(document, "/terraform_backend_defaults");
  };
  if (!cloud.cluster && state.is_complete() &&
      backend(state.blueprint) != backend(blueprint.document)) {
    throw Error(
        Fault::failure,
        fmt::format("an earlier try at cluster {} kept its state elsewhere", spec.name),
        "Pass the same --cluster-state-gcs-bucket as then, or run `xpk cluster delete` first.");
  }

  plan::Plan plan = plan_files(state, blueprint, cloud.place.project);
  if (!state.bucket.empty()) {
    // First, so that another machine can destroy what a failed run leaves.
    follow_with(plan,
                {.title = "Keep the blueprint in gs://" + state.bucket,
                 .action = copying(cloud.place.project, {deployment.manifest_folder().string(),
                                                         deployment.blueprint_file().string(),
                                                         deployment.blueprint_url(state.bucket)})});
  }
  if (backend(blueprint.document).is_null()) {
    plan.note(
        fmt::format("Terraform's state is only in {}. Keep that folder: changing or deleting the "
                    "cluster needs it.",
                    deployment.terraform_folder().string()));
  }
  follow_with(plan, expanding(deployment));
  follow_with(plan, {.title = fmt::format("Deploy cluster {} with Cluster Toolkit", spec.name),
                     .action = terraform("deploy", deployment),
                     .effect = cloud.cluster ? plan::Effect::change : plan::Effect::add,
                     .loss = loss_by_terraform(spec, cloud, contents)});
  return plan;
}

plan::Plan plan_destruction(const ToolkitState& state, const std::string& project,
                            std::string loss) {
  const Deployment& deployment = state.deployment;
  plan::Plan plan;
  if (!state.has_terraform_folder) {
    if (!state.blueprint.is_null())
      plan = plan_files(state, {.document = state.blueprint}, project);
    follow_with(plan, expanding(deployment));
  }
  follow_with(plan,
              {.title = fmt::format("Destroy cluster {} and its networks with Cluster Toolkit",
                                    deployment.cluster),
               .action = terraform("destroy", deployment),
               .effect = plan::Effect::destroy,
               .loss = std::move(loss)});
  if (state.is_in_bucket) {
    const std::string url = deployment.blueprint_url(state.bucket) + deployment.name;
    plan::Run run = gcloud::query(
        {"storage", "rm", url + "/**", url + ".yaml", "--continue-on-error"}, project);
    run.tolerated = {plan::ErrorKind::not_found};
    follow_with(plan, {.title = "Remove its blueprint from gs://" + state.bucket,
                       .action = std::move(run),
                       .effect = plan::Effect::destroy});
  }
  for (const Path& path :
       {deployment.blueprint_file(), deployment.manifest_folder(), deployment.terraform_folder()}) {
    follow_with(plan, {.title = "Remove " + path.string(), .action = plan::RemoveFolder{path}});
  }
  return plan;
}

}  // namespace xpk::cluster
