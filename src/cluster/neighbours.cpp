#include "xpk/cluster/neighbours.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/version.hpp"

namespace xpk::cluster {
namespace {

using hardware::Kind;

/// Whether the flavor of the cluster's own pool would take a job that is meant for the added one.
bool kueue_mixes_up(const access::Pool& one, const access::Pool& other, const Contents& contents) {
  const std::string version = access::installed_version(
      access::find_controller(contents.objects, access::kueue_controller));
  const bool look_alike =
      one.device.accelerator == other.device.accelerator &&
      (one.device.kind != Kind::tpu || one.device.topology == other.device.topology);
  return look_alike && one.is_added != other.is_added && Version::parse(version) &&
         !is_older(version, text_at(data::json("pins.yaml"), "/kueue/mixes_alike_pools_from"));
}

/// Why a cluster that has the `other` pool cannot have the `wanted` one.
std::optional<Problem> conflict_of(const access::Pool& wanted, const access::Pool& other,
                                   const Contents& contents) {
  const hardware::Device& device = other.device;
  const bool is_on_demand = wanted.autoprovisioning || other.autoprovisioning;
  if (is_on_demand && device.kind == Kind::tpu && wanted.device.kind == Kind::tpu) {
    return Problem{"one of the two is auto-provisioned",
                   "Kueue admits no job to auto-provisioned TPUs in a queue that has others of a "
                   "fixed shape. Give it a cluster of its own."};
  }
  if (is_on_demand && device.accelerator == wanted.device.accelerator) {
    return Problem{"one of the two is auto-provisioned",
                   "GKE has one limit for all GPUs of a model. The workloads of an "
                   "auto-provisioned pool can name their own capacity."};
  }
  if (other.has(wanted.device) && wanted.capacity && other.capacity &&
      wanted.capacity->kind == other.capacity->kind) {
    return Problem{"the two have the same type and capacity",
                   fmt::format("To change the size of that pool, type {} with its type.",
                               other.is_added ? "pool add" : "cluster create")};
  }
  if (device.has_gpudirect && wanted.device.has_gpudirect &&
      device.family != wanted.device.family) {
    return Problem{
        "the two need different GPU networks",
        "They would share the names of their networks and plug-ins. Give it a cluster of its own."};
  }
  if (kueue_mixes_up(wanted, other, contents)) {
    return Problem{
        "its Kueue cannot tell the two apart",
        "That is newer than the one which xpk installs. It can tell two added pools apart."};
  }
  return std::nullopt;
}

}  // namespace

void require_room_among_pools(const Spec& spec, const Contents& contents) {
  const access::Records records = access::Records::among(contents.objects, spec.name);
  if (!spec.pool.empty() && !records.resources) {
    throw Error(Fault::failure, fmt::format("cluster {} is not set up for xpk", spec.name),
                "`xpk cluster adapt --help` shows how to do that.");
  }
  const std::vector<access::Pool> pools = records.pools();
  const access::Pool wanted = spec.as_pool(spec.vms());
  // One that is there already must stay resizable, whatever has changed around it.
  const bool is_there = std::ranges::any_of(pools, [&](const access::Pool& pool) {
    return pool.added_name() == spec.pool && pool.has(spec.device) &&
           pool.autoprovisioning.has_value() == spec.autoprovisioning.has_value() &&
           (!spec.capacity || !pool.capacity || pool.capacity->kind == spec.capacity->kind);
  });
  if (is_there || spec.is_leaving) return;
  for (const access::Pool& other : pools) {
    const std::optional<Problem> conflict =
        other.added_name() == spec.pool ? std::nullopt : conflict_of(wanted, other, contents);
    if (!conflict) continue;
    throw Error(Fault::failure,
                fmt::format("cluster {} cannot have {} beside its pool {}: {}", spec.name,
                            spec.device.device_type, other.name, conflict->message),
                conflict->hint);
  }
}

}  // namespace xpk::cluster
