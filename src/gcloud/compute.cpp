#include "xpk/gcloud/compute.hpp"

#include <set>

namespace xpk::gcloud {
namespace {

plan::Step look_up(const std::string& what, const Strings& command, const Place& place,
                   const Strings& flags) {
  plan::Run run = query(command, place.project, flags);
  run.tolerated = {plan::ErrorKind::not_found};
  return {.title = "Look up " + what, .action = std::move(run)};
}

std::int64_t free_in(const Json& counts) {
  // Of the VMs that are reserved, the assured ones can be had now.
  return number_at(counts, counts.contains("assuredCount") ? "/assuredCount" : "/count") -
         number_at(counts, "/inUseCount");
}

}  // namespace

plan::Step describe_policy(const Place& place, const std::string& name) {
  return look_up("placement policy " + name, {"compute", "resource-policies", "describe", name},
                 place, {"--region=" + place.region});
}

plan::Step create_workload_policy(const Place& place, const std::string& name,
                                  const std::string& topology, bool links_later) {
  Strings flags = {"--region=" + place.region, "--type=HIGH_THROUGHPUT",
                   "--accelerator-topology=" + topology};
  if (links_later) flags.emplace_back("--accelerator-topology-mode=PROVISION_ONLY");
  plan::Run run = change({"compute", "resource-policies", "create", "workload-policy", name},
                         place.project, flags);
  run.tolerated = {plan::ErrorKind::already_exists};  // Clusters of a region share their policies.
  return {.title = "Create placement policy " + name,
          .action = std::move(run),
          .effect = plan::Effect::add};
}

MachineSize MachineSize::parse(const Json& reply) {
  return {.cpus = number_at(reply, "/guestCpus"), .memory_mib = number_at(reply, "/memoryMb")};
}

plan::Step describe_machine_type(const Place& place, const std::string& name) {
  return look_up("machine type " + name, {"compute", "machine-types", "describe", name}, place,
                 {"--zone=" + place.zone});
}

Reservation Reservation::parse(const Json& reply) {
  // Whoever made the reservation chose the key.
  const Json& policies = at(reply, "/resourcePolicies");
  const std::string policy = policies.empty() ? "" : text_at(policies.front(), "");
  Reservation reservation{
      .name = text_at(reply, "/name"),
      .zone = std::string(split(text_at(reply, "/zone"), '/').back()),
      .status = text_at(reply, "/status"),
      .is_dense = text_at(reply, "/deploymentType") == "DENSE",
      .machine_type = text_at(reply, "/specificReservation/instanceProperties/machineType"),
      .free_vms = free_in(at(reply, "/specificReservation")),
      .policy = std::string(split(policy, '/').back()),
      .maintenance_interval =
          text_at(reply, "/specificReservation/instanceProperties/maintenanceInterval"),
      .can_be_named = at(reply, "/specificReservationRequired") != false,
      .local_ssds = std::ssize(at(reply, "/specificReservation/instanceProperties/localSsds")),
  };
  for (const auto& [path, sign] : {std::pair("/aggregateReservation/reservedResources", 1),
                                   std::pair("/aggregateReservation/inUseResources", -1)}) {
    for (const Json& resource : at(reply, path)) {
      const std::string type = text_at(resource, "/accelerator/acceleratorType");
      reservation.free_chips[std::string(split(type, '/').back())] +=
          sign * number_at(resource, "/accelerator/acceleratorCount");
    }
  }
  return reservation;
}

std::vector<ReservationPart> ReservationPart::parse_all(const plan::Outcome& listing) {
  std::vector<ReservationPart> parts;
  for (const Json& item : list_of(listing)) {
    parts.push_back({.name = text_at(item, "/name"),
                     .free_vms = free_in(item),
                     .health = text_at(item, "/healthInfo/healthStatus")});
  }
  return parts;
}

plan::Step describe_reservation(const Place& place, const std::string& name,
                                bool with_maintenance) {
  Strings command = {"compute", "reservations", "describe", name};
  if (with_maintenance) command.insert(command.begin(), "beta");
  return look_up("reservation " + name, command, place, {"--zone=" + place.zone});
}

plan::Step list_blocks(const Place& place, const std::string& reservation) {
  return look_up("the blocks of reservation " + reservation,
                 {"compute", "reservations", "blocks", "list", reservation}, place,
                 {"--zone=" + place.zone});
}

plan::Step list_sub_blocks(const Place& place, const std::string& reservation,
                           const std::string& block) {
  return look_up("the sub-blocks of " + block,
                 {"compute", "reservations", "sub-blocks", "list", reservation}, place,
                 {"--zone=" + place.zone, "--block-name=" + block});
}

plan::Step list_reservations(const std::string& project) {
  return {.title = "List the reservations",
          .action = query({"compute", "reservations", "list"}, project)};
}

plan::Step list_sellers(const std::string& project, const std::string& machine_type) {
  return {
      .title = "List the zones that sell " + machine_type,
      .action = query({"compute", "machine-types", "list"}, project,
                      {"--filter=name=" + machine_type, "--format=json(name,zone,deprecated)"})};
}

Strings sellers_in(const plan::Outcome& listing) {
  std::set<std::string> zones;
  for (const Json& item : list_of(listing)) {
    const std::string zone = text_at(item, "/zone");
    if (!is_zone(zone)) refuse_reply(listing.out, "gcloud", "with zones");
    if (!has(Strings{"OBSOLETE", "DELETED"}, text_at(item, "/deprecated/state")))
      zones.insert(zone);
  }
  return {zones.begin(), zones.end()};
}

plan::Step list_zones(const std::string& project) {
  return {.title = "List the zones",
          .action = query({"compute", "zones", "list"}, project, {"--format=json(name)"})};
}

plan::Step list_instance_groups(const std::string& project) {
  return {.title = "Count the VMs of the pools that scale",
          .action = query({"compute", "instance-groups", "managed", "list"}, project,
                          {"--format=json(name,targetSize)"})};
}

std::map<std::string, int> group_sizes_in(const plan::Outcome& listing) {
  std::map<std::string, int> sizes;
  for (const Json& item : list_of(listing))
    sizes[text_at(item, "/name")] = static_cast<int>(number_at(item, "/targetSize"));
  return sizes;
}

}  // namespace xpk::gcloud
