#include "xpk/cluster/toolkit/blueprint.hpp"

#include <mbedtls/md.h>

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/cluster/gke/versions.hpp"

namespace xpk::cluster {
namespace {

using CapacityKind = access::Capacity::Kind;

constexpr auto cluster_source = "modules/scheduler/gke-cluster";
constexpr auto pool_source = "modules/compute/gke-node-pool";
constexpr auto state_root = "xpk_terraform_state";

/// The last five base-36 digits of the text's SHA-256.
std::string short_hash(const std::string& text) {
  std::array<std::uint8_t, 32> digest{};
  ::mbedtls_md(::mbedtls_md_info_from_type(MBEDTLS_MD_SHA256),
               reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), digest.data());

  constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyz";
  constexpr std::uint64_t modulus = std::uint64_t{36} * 36 * 36 * 36 * 36;
  std::uint64_t value = 0;
  for (const std::uint8_t byte : digest) value = (value * 256 + byte) % modulus;
  std::string hash(5, '0');
  for (auto digit = hash.rbegin(); digit != hash.rend(); ++digit, value /= digits.size()) {
    *digit = digits[value % digits.size()];
  }
  return hash;
}

Json read_outline(const std::string& name, const Spec& spec, const gcloud::Place& place) {
  std::string text(data::text(fmt::format("blueprints/{}.yaml", name)));
  for (const auto& [key, value] :
       {std::pair("<cluster>", spec.name), std::pair("<project>", place.project),
        std::pair("<region>", place.region), std::pair("<zone>", place.zone)}) {
    text = replace_all(text, key, value);
  }
  return Json::parse(text);
}

Json& module_from(Json& modules, const char* source) {
  for (Json& module : modules) {
    if (text_at(module, "/source") == source) return module;
  }
  throw Error(Fault::failure, fmt::format("the cluster's blueprint has no module from {}", source));
}

void set_access(Json& settings, const Spec& spec, const Cloud& cloud) {
  for (const Driver& driver : drivers) {
    if (has(spec.addons, driver.addon)) settings[driver.toolkit_setting] = true;
  }
  if (spec.privacy.global_access) settings["enable_master_global_access"] = true;
  const bool is_private = cloud.cluster ? cloud.cluster->is_private : spec.privacy.is_private;
  if (cloud.cluster && !is_private) return;

  Strings networks = authorized_networks(spec.privacy, cloud.cluster, cloud.caller_address);
  // The module limits nothing if the list is empty.
  if (networks.empty()) networks = {is_private ? "127.0.0.1/32" : "0.0.0.0/0"};
  Json& blocks = settings["master_authorized_networks"];
  Strings before;
  for (const Json& block : blocks) before.push_back(text_at(block, "/cidr_block"));
  if (std::ranges::is_permutation(before, networks)) return;
  blocks = Json::array();
  for (const std::string& network : networks) {
    blocks.push_back({{"cidr_block", network},
                      {"display_name", fmt::format("authorized-network-{}", blocks.size())}});
  }
}

Json cluster_settings(const Spec& spec, const Cloud& cloud, const std::string& today) {
  const std::string version = master_version(spec, cloud);
  const bool is_rapid = channel_of(spec) == "rapid";
  Json settings = {
      {"name_suffix", spec.name},
      {"prefix_with_deployment_name", false},
      {"release_channel", is_rapid ? "RAPID" : "REGULAR"},
      {"min_master_version", version},
      {"version_prefix", version.substr(0, version.find('.', version.find('.') + 1))},
      {"system_node_pool_machine_type", spec.default_machine_type},
      {"system_node_pool_node_count",
       {{"total_min_nodes", spec.default_nodes}, {"total_max_nodes", 1000}}},
      {"enable_private_nodes", spec.privacy.is_private},
      {"enable_private_endpoint", spec.privacy.private_endpoint},
      {"enable_master_global_access", false},
      {"master_ipv4_cidr_block", nullptr},
  };
  if (!is_rapid) {
    settings["maintenance_exclusions"][0] = {
        {"name", "no-minor-or-node-upgrades"},
        {"start_time", today + "T00:00:00Z"},
        {"exclusion_scope", "NO_MINOR_OR_NODE_UPGRADES"},
        {"exclusion_end_time_behavior", "UNTIL_END_OF_SUPPORT"}};
  }
  set_access(settings, spec, cloud);
  return settings;
}

/// Gives the pool the spec's kind of capacity, in place of any other.
void set_capacity(Json& modules, const Json& outline, const Spec& spec, const Cloud& cloud) {
  const access::Capacity capacity = spec.capacity.value_or(access::Capacity());
  const Json& placement = at(outline, "/placement");
  const bool uses_placement = !placement.is_null() && capacity.kind == CapacityKind::on_demand;
  std::erase_if(modules.get_ref<Json::array_t&>(),
                [&](const Json& module) { return at(module, "/id") == at(placement, "/id"); });
  if (uses_placement) modules.push_back(placement);
  const bool is_rapid =
      text_at(module_from(modules, cluster_source), "/settings/release_channel") == "RAPID";

  Json& pool = module_from(modules, pool_source);
  std::erase(pool.at("use").get_ref<Json::array_t&>(), at(placement, "/id"));
  if (uses_placement) pool["use"].push_back(placement.at("id"));
  Json& settings = pool["settings"];
  for (const char* key :
       {"static_node_count", "placement_policy", "host_maintenance_interval", "auto_repair",
        "enable_flex_start", "enable_queued_provisioning", "autoscaling_total_min_nodes"}) {
    settings.erase(key);
  }
  settings["spot"] = capacity.kind == CapacityKind::spot;
  settings["auto_upgrade"] = is_rapid || !spec.is_flex();
  settings["reservation_affinity"] = {{"consume_reservation_type", "NO_RESERVATION"}};
  if (spec.is_flex()) {
    settings.update({{"enable_flex_start", true},
                     {"enable_queued_provisioning", true},
                     {"autoscaling_total_min_nodes", 0},
                     {"auto_repair", false}});
  } else {
    settings["static_node_count"] = spec.device.vms_per_slice;
  }
  if (spec.wants_compact_pool() && !uses_placement)
    settings["placement_policy"]["type"] = "COMPACT";

  std::string interval =
      capacity.kind == CapacityKind::spot ? "" : text_at(outline, "/maintenance_interval");
  for (access::ReservationPath path : capacity.reservations) {
    const gcloud::Reservation reservation = cloud.reservation(path);
    const std::string project = std::exchange(path.project, "");
    Json entry = {{"name", path.text()}};
    if (!project.empty()) entry["project"] = project;
    settings["reservation_affinity"] = {{"consume_reservation_type", "SPECIFIC_RESERVATION"},
                                        {"specific_reservations", Json::array({entry})}};
    if (!reservation.policy.empty()) settings["placement_policy"]["name"] = reservation.policy;
    if (!interval.empty() && !reservation.maintenance_interval.empty())
      interval = reservation.maintenance_interval;
  }
  if (spec.maintenance_interval != Options().maintenance_interval)
    interval = spec.maintenance_interval;
  if (!interval.empty()) settings["host_maintenance_interval"] = interval;
}

/// Fills the last two modules: what workloads need, and then the cluster's records.
void add_manifests(Blueprint& blueprint, Json& modules, const Json& outline, const Spec& spec,
                   const Deployment& deployment) {
  // The module makes a Helm release of each entry. Without a name, that has a hash of the entry.
  const auto staged = [&](const std::string& stem, std::string text) {
    blueprint.manifests[stem + ".yaml"] = std::move(text);
    return Json{{"name", "xpk-" + replace_all(stem, "_", "-")},
                {"source", fmt::format(R"($(ghpc_stage("{}"))/{}.yaml)", deployment.name, stem)}};
  };
  const Json pins = data::json("pins.yaml");
  Json& software = modules[modules.size() - 2]["settings"];
  software["jobset"] = {{"install", true}, {"version", text_at(pins, "/jobset/version").substr(1)}};
  Strings stems = outline.value("manifests", Strings());
  stems.emplace_back("storage_crd");
  for (const std::string& stem : stems) {
    software["apply_manifests"].push_back(
        staged(stem, to_yaml(data::json("manifests/" + stem + ".yaml"))));
  }
  for (const std::string& key :
       flag_at(outline, "/applies_installers") ? spec.gpus.installers : Strings()) {
    software["apply_manifests"].push_back(
        {{"name", "xpk-" + key}, {"source", pins.at("gpu_installers").at(key).at("url")}});
  }

  access::Records records;
  records.set_devices(spec.device, spec.vms());
  records.set_capacity(spec.capacity);
  records.name_toolkit();
  modules.back()["settings"]["apply_manifests"][0] =
      staged("records", to_yaml_stream(records.objects(spec.name)));
}

}  // namespace

Deployment Deployment::of(const gcloud::Place& place, const std::string& cluster) {
  const std::string prefix = lower(place.project + "-" + place.region);
  return {.cluster = cluster,
          .name = cluster + "-" + short_hash(prefix + "-" + cluster),
          .prefix = prefix};
}

std::string Deployment::blueprint_url(const std::string& bucket) const {
  return fmt::format("gs://{}/{}/{}/blueprints/", bucket, state_root, prefix);
}

Blueprint make_blueprint(const Spec& spec, const Cloud& cloud, const std::string& today) {
  const gcloud::Place& place = cloud.place;
  const Deployment deployment = Deployment::of(place, spec.name);
  const Json outline = read_outline(spec.gpus.blueprint, spec, place);
  Json modules = outline.at("modules");
  module_from(modules, cluster_source)["settings"].update(cluster_settings(spec, cloud, today));
  const Json accelerator = {{"type", spec.device.accelerator},
                            {"count", spec.device.chips_per_vm},
                            {"gpu_driver_installation_config", {{"gpu_driver_version", "LATEST"}}}};
  module_from(modules, pool_source)["settings"].update(
      {{"machine_type", spec.device.machine_type},
       {"zones", Json::array({place.zone})},
       {"max_pods_per_node", 32},
       {"guest_accelerator", Json::array({accelerator})}});
  if (outline.contains("networks")) {
    const Json networks = read_outline(outline["networks"], spec, place);
    for (const char* source : {cluster_source, pool_source}) {
      module_from(modules, source)["settings"]["additional_networks"] =
          networks.at("additional_networks");
    }
    modules.insert(modules.begin(), networks.at("modules").begin(), networks.at("modules").end());
  }
  Blueprint blueprint;
  add_manifests(blueprint, modules, outline, spec, deployment);
  set_capacity(modules, outline, spec, cloud);

  const Json pin = data::json("pins.yaml").at("toolkit");
  blueprint.document = {{"blueprint_name", deployment.name},
                        {"toolkit_modules_url", pin.at("modules")},
                        {"toolkit_modules_version", pin.at("version")},
                        {"vars",
                         {{"project_id", place.project},
                          {"deployment_name", deployment.name},
                          {"region", place.region},
                          {"zone", place.zone},
                          {"labels", {{"gke_product_type", "xpk"}}}}}};
  blueprint.document["deployment_groups"][0] = {{"group", "primary"}, {"modules", modules}};
  if (const std::string& bucket = spec.provisioning.bucket; !bucket.empty()) {
    const std::string prefix = fmt::format("{}/{}/{}/", state_root, deployment.prefix, spec.name);
    blueprint.document["terraform_backend_defaults"] = {
        {"type", "gcs"}, {"configuration", {{"bucket", bucket}, {"prefix", prefix}}}};
  }
  return blueprint;
}

Json revise_blueprint(Json document, const Spec& spec, const Cloud& cloud) {
  Json& modules = document["deployment_groups"][0]["modules"];
  const Json settings = at(module_from(modules, pool_source), "/settings");
  if (text_at(settings, "/machine_type") != spec.device.machine_type ||
      text_at(settings, "/zones/0") != cloud.place.zone) {
    throw Error(Fault::failure,
                fmt::format("the blueprint of cluster {} is for {} machines in {}", spec.name,
                            text_at(settings, "/machine_type"), text_at(settings, "/zones/0")),
                "Others need other networks. Delete the cluster first, or choose another name.");
  }
  set_access(module_from(modules, cluster_source)["settings"], spec, cloud);
  const gcloud::NodePool* pool = find_gpu_pool(spec, cloud);
  if (pool == nullptr || !has_capacity_of(*pool, spec, cloud)) {
    set_capacity(modules, read_outline(spec.gpus.blueprint, spec, cloud.place), spec, cloud);
  } else if (!spec.is_flex()) {
    module_from(modules, pool_source)["settings"]["static_node_count"] = spec.device.vms_per_slice;
  }
  return document;
}

bool has_capacity_of(const gcloud::NodePool& pool, const Spec& spec, const Cloud& cloud) {
  const gcloud::NodePool wanted = wanted_pool(spec, cloud.place.zone);
  const auto reservation = [&](const gcloud::NodePool& any) {
    return access::ReservationPath::parse(any.reservation)
        .value_or(access::ReservationPath{.name = ""})
        .relative_to(cloud.place.project);
  };
  return pool.spot == wanted.spot && pool.flex_start == wanted.flex_start &&
         reservation(pool) == reservation(wanted);
}

bool follows_reserved_maintenance(const Spec& spec) {
  return spec.provisioning.provisioner == Provisioner::gcluster && !spec.gpus.blueprint.empty() &&
         spec.maintenance_interval == Options().maintenance_interval &&
         data::json(fmt::format("blueprints/{}.yaml", spec.gpus.blueprint))
             .contains("maintenance_interval");
}

const gcloud::NodePool* find_gpu_pool(const Spec& spec, const Cloud& cloud) {
  if (!cloud.cluster) return nullptr;
  const auto& pools = cloud.cluster->pools;
  const auto found = std::ranges::find_if(pools, [&](const gcloud::NodePool& pool) {
    return pool.machine_type == spec.device.machine_type && !is_of_an_added_pool(pool.name);
  });
  return found == pools.end() ? nullptr : &*found;
}

}  // namespace xpk::cluster
