#include "xpk/cluster/gke/reservations.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/cluster/gke/arguments.hpp"
#include "xpk/cluster/toolkit/blueprint.hpp"
#include "xpk/supply/market.hpp"

namespace xpk::cluster {
namespace {

using access::ReservationPath;
using Paths = std::vector<ReservationPath>;

ReservationPath root_of(const ReservationPath& path) {
  return {.project = path.project, .name = path.name};
}

ReservationPath block_of(const ReservationPath& path) {
  return {.project = path.project, .name = path.name, .block = path.block};
}

Paths entries_of(const Spec& spec, const gcloud::Place& place) {
  Paths entries;
  for (const ReservationPath& typed : spec.capacity.value_or(access::Capacity()).reservations) {
    const ReservationPath entry = typed.relative_to(place.project);
    if (!has(entries, entry)) entries.push_back(entry);
  }
  return entries;
}

/// Whether one of the pools that stay draws on the entry.
bool is_in_use(const ReservationPath& entry, const PoolChanges& pools, const gcloud::Place& place) {
  const auto draws_on_it = [&](const gcloud::NodePool& pool) {
    const auto used = ReservationPath::parse(pool.reservation);
    return used && entry.covers(used->relative_to(place.project));
  };
  return std::ranges::any_of(pools.staying(), draws_on_it);
}

/// Reads about each of `paths` side by side, and hands `take` the replies for those that exist.
void read_each(plan::Executor& executor, const std::set<ReservationPath>& paths,
               const gcloud::Place& place, auto read, auto take) {
  std::vector<plan::Step> reads;
  for (const ReservationPath& path : paths) {
    gcloud::Place owner = place;
    if (!path.project.empty()) owner.project = path.project;
    reads.push_back(read(owner, path));
  }
  const std::vector<plan::Outcome> replies = executor.read(std::move(reads));
  auto reply = replies.begin();
  for (const ReservationPath& path : paths) {
    if (reply->answered()) take(path, *reply);
    ++reply;
  }
}

Strings spread_evenly(const Spec& spec, const gcloud::Place& place, const PoolChanges& pools) {
  const std::size_t count = pools.added.size();
  Paths entries = entries_of(spec, place);
  Paths unused = entries;
  std::erase_if(unused, [&](const auto& entry) { return is_in_use(entry, pools, place); });
  if (unused.size() == count) entries = unused;
  if (!spec.checks_reservations && count > 0 && entries.size() != 1 && entries.size() != count) {
    throw Error(Fault::failure,
                fmt::format("cannot tell how to share {} among {}",
                            count_of(std::ssize(pools.added), "new node pool"),
                            count_of(std::ssize(entries), "reservation")),
                "Name one reservation, or one for each new pool, or let xpk check them.");
  }
  Strings assigned;
  for (std::size_t index = 0; index < count; ++index) {
    assigned.push_back(entries[index * entries.size() / count].text());
  }
  return assigned;
}

/// Counts free VMs at each level, because a VM of a sub-block is also one of its block and of its
/// reservation.
class Ledger {
 public:
  Ledger(const Spec& spec, const gcloud::Place& place, const Stock& stock)
      : spec_(spec), place_(place), stock_(stock), wanted_(wanted_pool(spec, place.zone)) {
    for (const auto& [path, part] : stock.parts) free_[path] = part.free_vms;
    hardware::Device device = spec.device;
    device.machine_type = wanted_.machine_type;  // A custom argument can change it.
    for (const auto& [path, reservation] : stock.reservations) {
      if (const std::optional<std::int64_t> room = supply::room_in(reservation, device))
        free_[path] = *room;
    }
  }

  Strings assign(const PoolChanges& pools) && {
    for (const auto& [pool, reason] : pools.removed) {
      const auto used = ReservationPath::parse(pool.reservation);
      if (used && (pool.status != gcloud::status::error || pool.has_nodes))
        add(used->relative_to(place_.project), pool.nodes());
    }
    const Paths entries = entries_of(spec_, place_);
    for (const ReservationPath& entry : entries) check(entry, is_in_use(entry, pools, place_));
    for (const gcloud::NodePool& pool : pools.resized) check_growth(pool);
    problems_.raise(Fault::failure);
    if (pools.added.empty()) return {};

    // An entry that the cluster has filled already is no mistake.
    for (const ReservationPath& entry : entries) {
      const Paths parts = usable_parts(entry);
      if (!is_in_use(entry, pools, place_) &&
          std::ranges::none_of(parts, [&](const auto& part) { return room_in(part) >= slice(); })) {
        problems_.add(
            fmt::format("reservation {} has no room for {}", entry.text(),
                        spec_.device.amount(slice())),
            fmt::format("That takes {}{}, and {} are free.", count_of(slice(), "VM"),
                        parts == Paths{entry} ? "" : " in one healthy sub-block", room_in(entry)));
      }
    }
    problems_.raise(Fault::failure);
    return fill(entries, pools.added.size());
  }

 private:
  int slice() const { return spec_.device.vms_per_slice; }

  void check(const ReservationPath& entry, bool is_drawn_on) {
    const auto refuse = [&](const std::string& complaint, std::string hint) {
      problems_.add(fmt::format("reservation {} {}", entry.text(), complaint), std::move(hint));
    };
    const auto found = stock_.reservations.find(root_of(entry));
    const auto part = stock_.parts.find(entry);
    if (found == stock_.reservations.end() ||
        (!entry.block.empty() && part == stock_.parts.end())) {
      refuse("does not exist in " + place_.zone,
             "`gcloud compute reservations list` shows yours. Name one that another project "
             "shares as projects/PROJECT/reservations/NAME.");
      return;
    }
    const gcloud::Reservation& reservation = found->second;
    if (reservation.status != "READY") {
      refuse("is " + reservation.status, "It must be READY.");
    } else if (!free_.contains(root_of(entry))) {
      Strings held = {reservation.machine_type};
      for (const auto& [family, chips] : reservation.free_chips) held.push_back(family);
      std::erase(held, "");
      refuse(fmt::format("is for {}, not for {}", join(held), wanted_.machine_type),
             "Name another reservation, or the hardware that this one holds.");
    } else if (!reservation.can_be_named) {
      refuse("is consumed automatically, so no node pool can ask for it by name",
             "Pass --on-demand: VMs that match it then take from it by themselves.");
    } else if (lacks_local_ssds(reservation) && !is_drawn_on) {
      refuse(fmt::format("is for VMs with {}", count_of(reservation.local_ssds, "local SSD")),
             fmt::format("Pass --custom-nodepool-arguments=--ephemeral-storage-local-ssd=count={}.",
                         reservation.local_ssds));
    } else if (spec_.slicing != access::Slicing::none && !reservation.is_dense) {
      refuse("is not dense", "Slicing needs a reservation of deployment type DENSE.");
    } else if (!entry.sub_block.empty() && part->second.health != "HEALTHY" && !is_drawn_on) {
      refuse("is " + part->second.health, "A new node pool needs a HEALTHY sub-block.");
    }
  }

  /// A VM takes from a reservation only if it has as many.
  bool lacks_local_ssds(const gcloud::Reservation& reservation) const {
    const std::string& type = wanted_.machine_type;
    const bool has_them_built_in = type.starts_with("a3-") || type.starts_with("a4") ||
                                   type.starts_with("a2-ultra") || type.ends_with("-lssd");
    std::int64_t count = 0;
    for (const char* flag :
         {"--ephemeral-storage-local-ssd", "--local-nvme-ssd-block", "--local-ssd-count"}) {
      const std::string value = value_of(spec_.pool_arguments, flag).value_or("");
      count += parse_integer(split(value, '=').back()).value_or(0);
    }
    return reservation.local_ssds > 0 && !has_them_built_in && count != reservation.local_ssds;
  }

  void check_growth(const gcloud::NodePool& pool) {
    const auto used = ReservationPath::parse(pool.reservation);
    if (!used) return;
    const ReservationPath path = used->relative_to(place_.project);
    const std::int64_t more = wanted_.nodes() - pool.nodes();
    if (more > room_in(path)) {
      problems_.add(fmt::format("reservation {} has no room for {} more in node pool {}",
                                path.text(), count_of(more, "VM"), pool.name),
                    fmt::format("Only {} are free.", room_in(path)));
    }
    add(path, -more);
  }

  /// Where pools of an entry can be aimed. A cube has to lie in one sub-block.
  Paths usable_parts(const ReservationPath& entry) const {
    if (!spec_.is_super_slicing() && entry.sub_block.empty()) return {entry};
    Paths parts;
    for (const auto& [path, part] : stock_.parts) {
      if (entry.covers(path) && !path.sub_block.empty() && part.health == "HEALTHY")
        parts.push_back(path);
    }
    return parts;
  }

  Strings fill(const Paths& entries, std::size_t pools) {
    Strings assigned;
    for (const ReservationPath& entry : entries) {
      for (const ReservationPath& part : usable_parts(entry)) {
        for (; assigned.size() < pools && room_in(part) >= slice(); add(part, -slice())) {
          assigned.push_back(part.text());
        }
      }
    }
    if (assigned.size() == pools) return assigned;
    const auto missing = static_cast<std::int64_t>(pools - assigned.size());
    throw Error(
        Fault::failure,
        fmt::format("the reservations have room for {} of the {} to be added", assigned.size(),
                    count_of(static_cast<std::int64_t>(pools), "slice")),
        fmt::format("Pass --num-slices={}, or name more reservations.", spec_.slices - missing));
  }

  std::int64_t room_in(const ReservationPath& path) const {
    std::int64_t room = INT64_MAX;
    for (const ReservationPath& level : {root_of(path), block_of(path), path}) {
      if (const auto found = free_.find(level); found != free_.end())
        room = std::min(room, found->second);
    }
    return room;
  }

  void add(const ReservationPath& path, std::int64_t vms) {
    for (const ReservationPath& level : std::set{root_of(path), block_of(path), path}) {
      if (const auto found = free_.find(level); found != free_.end()) found->second += vms;
    }
  }

  const Spec& spec_;
  const gcloud::Place& place_;
  const Stock& stock_;
  gcloud::NodePool wanted_;
  std::map<ReservationPath, std::int64_t> free_;
  Problems problems_;
};

}  // namespace

Stock observe_stock(plan::Executor& executor, const Spec& spec, const gcloud::Place& place) {
  const Paths entries = entries_of(spec, place);
  std::set<ReservationPath> roots;
  std::set<ReservationPath> with_blocks;
  for (const ReservationPath& entry : entries) {
    roots.insert(root_of(entry));
    if (spec.is_super_slicing() || !entry.block.empty()) with_blocks.insert(root_of(entry));
  }
  Stock stock;
  read_each(
      executor, roots, place,
      [&](auto& owner, auto& path) {
        return gcloud::describe_reservation(owner, path.name, follows_reserved_maintenance(spec));
      },
      [&](auto& path, const plan::Outcome& reply) {
        stock.reservations[path] = gcloud::Reservation::parse(gcloud::reply_of(reply));
      });

  const auto take_parts = [&](const ReservationPath& parent, const plan::Outcome& reply) {
    for (const gcloud::ReservationPart& part : gcloud::ReservationPart::parse_all(reply)) {
      ReservationPath path = parent;
      (parent.block.empty() ? path.block : path.sub_block) = part.name;
      stock.parts.emplace(path, part);
    }
  };
  read_each(
      executor, with_blocks, place,
      [](auto& owner, auto& path) { return gcloud::list_blocks(owner, path.name); }, take_parts);

  std::set<ReservationPath> with_sub_blocks;
  for (const auto& [block, part] : stock.parts) {
    for (const ReservationPath& entry : entries) {
      if (block_of(entry).covers(block) && (spec.is_super_slicing() || !entry.sub_block.empty())) {
        with_sub_blocks.insert(block);
      }
    }
  }
  read_each(
      executor, with_sub_blocks, place,
      [](auto& owner, auto& path) { return gcloud::list_sub_blocks(owner, path.name, path.block); },
      take_parts);
  return stock;
}

Strings assign_reservations(const Spec& spec, const gcloud::Place& place,
                            const std::optional<Stock>& stock, const PoolChanges& pools) {
  if (entries_of(spec, place).empty()) return Strings(pools.added.size());
  return stock ? Ledger(spec, place, *stock).assign(pools) : spread_evenly(spec, place, pools);
}

}  // namespace xpk::cluster
