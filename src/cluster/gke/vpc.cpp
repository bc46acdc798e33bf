#include "xpk/cluster/gke/vpc.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"

namespace xpk::cluster {
namespace {

using gcloud::VpcPart;
using PartKind = VpcPart::Kind;

constexpr std::string_view mark_prefix = "Made by xpk for cluster ";

std::string mark_of(const gcloud::Place& place, const std::string& cluster) {
  return fmt::format("{}{} in {}", mark_prefix, cluster, place.region);
}

std::string router_of(const hardware::Network& network) { return network.name + "-router"; }

/// The networks of all families. Upstream put a zonal cluster's zone in the names of subnets.
std::vector<hardware::Network> possible_networks(const gcloud::Place& place,
                                                 const std::string& cluster, bool only_upstreams) {
  std::vector<hardware::Network> networks;
  for (const hardware::GpuFamily& family : hardware::GpuFamily::all()) {
    // Upstream left the others to Terraform.
    if (only_upstreams && !family.blueprint.empty()) continue;
    for (const std::string& location : place.locations()) {
      append(networks, family.networks(cluster, location));
    }
  }
  return networks;
}

bool is_part_of(const VpcPart& part, const hardware::Network& network) {
  if (part.network != network.name) return false;
  if (part.kind == PartKind::router) return part.name == router_of(network);
  if (part.kind == PartKind::rule) return part.name == network.rule;
  return part.kind == PartKind::network ||
         std::ranges::count(network.subnets, part.name, &hardware::Subnet::name) > 0;
}

/// Upstream marked nothing. Its networks are known by a subnet with the cluster's location in its
/// name, which no guide tells people to make.
bool is_upstreams(const hardware::Network& network, const Vpc& vpc) {
  return std::ranges::any_of(vpc.parts, [&](const VpcPart& part) {
    return part.kind == PartKind::subnet && part.description.empty() && is_part_of(part, network);
  });
}

std::vector<VpcPart> own_parts(const gcloud::Place& place, const std::string& cluster,
                               const Vpc& vpc) {
  const std::vector<hardware::Network> any = possible_networks(place, cluster, false);
  std::vector<hardware::Network> upstreams = possible_networks(place, cluster, true);
  std::erase_if(upstreams, [&](const auto& network) { return !is_upstreams(network, vpc); });
  std::vector<VpcPart> parts;
  std::ranges::copy_if(vpc.parts, std::back_inserter(parts), [&](const VpcPart& part) {
    const auto holds_it = [&](const auto& network) { return is_part_of(part, network); };
    if (part.description.empty()) return std::ranges::any_of(upstreams, holds_it);
    return part.description == mark_of(place, cluster) && std::ranges::any_of(any, holds_it);
  });
  return parts;
}

/// Adds the steps that make parts, unless they exist.
struct NetworkMaker {
  plan::Plan& plan;
  const gcloud::Place& place;
  std::string mark;
  const Vpc& vpc;

  plan::StepIds supply(PartKind kind, const std::string& name, const hardware::Network& network,
                       Strings flags, const plan::StepIds& after) const {
    const VpcPart part{.kind = kind, .name = name, .network = network.name, .description = mark};
    if (!is_dns_label(name)) {
      throw Error(
          Fault::usage, fmt::format("the name of {} is too long", part.title()),
          fmt::format("Shorten --cluster by {}.", count_of(std::ssize(name) - 63, "character")));
    }
    const auto found = std::ranges::find_if(
        vpc.parts, [&](const VpcPart& old) { return old.kind == kind && old.name == name; });
    if (found == vpc.parts.end()) {
      plan::Step step = gcloud::create_vpc_part(place, part, std::move(flags));
      step.after = after;
      return {plan.add(std::move(step))};
    }
    if (found->description.starts_with(mark_prefix) && found->description != mark) {
      throw Error(Fault::failure, fmt::format("{} belongs to another cluster", part.title()),
                  fmt::format("Its description is \"{}\". Choose another name for this one.",
                              found->description));
    }
    return after;
  }
};

Strings flags_of(const hardware::Network& network, const gcloud::Place& place) {
  Strings flags = {"--subnet-mode=custom", fmt::format("--mtu={}", network.mtu)};
  if (network.is_rdma) {
    append(flags, {"--network-profile=" + place.zone + "-vpc-roce", "--bgp-routing-mode=regional"});
  }
  return flags;
}

Strings flags_of(const hardware::Subnet& subnet, const hardware::Network& network) {
  Strings flags = {"--range=" + subnet.range};
  if (network.is_primary) {
    append(flags, {"--secondary-range=pods=10.4.0.0/14,services=10.0.32.0/20",
                   "--enable-private-ip-google-access"});
  }
  return flags;
}

}  // namespace

plan::Step Vpc::list(const gcloud::Place& place) {
  return gcloud::list_vpc_parts(place, PartKind::network);
}

Vpc Vpc::observe(plan::Executor& executor, const gcloud::Place& place, const std::string& cluster,
                 const plan::Outcome& listing) {
  const std::vector<hardware::Network> possible = possible_networks(place, cluster, false);
  Vpc vpc;
  const auto take = [&](const plan::Outcome& reply, PartKind kind) {
    for (VpcPart& part : gcloud::vpc_parts_in(reply, kind)) {
      if (std::ranges::count(possible, part.network, &hardware::Network::name) == 0) continue;
      vpc.parts.push_back(std::move(part));
    }
  };
  take(listing, PartKind::network);
  if (vpc.parts.empty()) return vpc;

  constexpr std::array kinds = {PartKind::subnet, PartKind::rule, PartKind::router};
  std::vector<plan::Step> reads;
  reads.reserve(kinds.size());
  for (const PartKind kind : kinds) reads.push_back(gcloud::list_vpc_parts(place, kind));
  const std::vector<plan::Outcome> replies = executor.read(std::move(reads));
  for (std::size_t index = 0; index < kinds.size(); ++index) take(replies[index], kinds.at(index));
  return vpc;
}

plan::StepIds add_networks(plan::Plan& plan, const gcloud::Place& place, const std::string& cluster,
                           std::span<const hardware::Network> networks, const Vpc& vpc,
                           bool has_nat) {
  const NetworkMaker maker{
      .plan = plan, .place = place, .mark = mark_of(place, cluster), .vpc = vpc};
  plan::StepIds steps;
  for (const hardware::Network& network : networks) {
    // Compute Engine changes one thing in a network at a time.
    plan::StepIds last =
        maker.supply(PartKind::network, network.name, network, flags_of(network, place), {});
    for (const hardware::Subnet& subnet : network.subnets) {
      last = maker.supply(PartKind::subnet, subnet.name, network, flags_of(subnet, network), last);
    }
    if (!network.rule.empty()) {
      last = maker.supply(PartKind::rule, network.rule, network,
                          {"--action=ALLOW", "--rules=tcp:0-65535,udp:0-65535,icmp",
                           "--source-ranges=192.168.0.0/16"},
                          last);
    }
    if (network.is_primary && has_nat) {
      plan::Step nat = gcloud::create_nat(place, router_of(network));
      nat.after = maker.supply(PartKind::router, router_of(network), network, {}, last);
      last = {plan.add(std::move(nat))};
    }
    append(steps, last);
  }
  return steps;
}

Strings primary_network_flags(const hardware::Network& network) {
  return {"--network=" + network.name, "--subnetwork=" + network.subnets.at(0).name,
          "--cluster-secondary-range-name=pods", "--services-secondary-range-name=services"};
}

plan::Plan plan_network_removal(const gcloud::Place& place, const std::string& cluster,
                                const Vpc& vpc) {
  const std::vector<VpcPart> parts = own_parts(place, cluster, vpc);
  plan::Plan plan;
  std::map<PartKind, Strings> names;
  for (const VpcPart& part : parts) {
    const auto is_its_subnet = [&](const VpcPart& other) {
      return other.kind == PartKind::subnet && other.network == part.name;
    };
    if (part.kind == PartKind::network &&
        part.subnets > std::ranges::count_if(parts, is_its_subnet)) {
      plan.note(fmt::format("Network {} stays: it has subnets that xpk did not make.", part.name));
    } else {
      names[part.kind].push_back(part.name);
    }
  }
  for (const auto& [kind, of_the_kind] : names) {
    plan.then(plan::Plan({gcloud::delete_vpc_parts(place, kind, of_the_kind)}));
  }
  return plan;
}

}  // namespace xpk::cluster
