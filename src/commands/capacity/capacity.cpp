#include "xpk/flow/capacity.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/results.hpp"
#include "xpk/hardware/catalog.hpp"

namespace xpk::commands {
namespace {

using supply::Offer;

std::string quota_cell(const Offer& offer) {
  if (!offer.quota) return "unknown";
  if (offer.quota->limit < 0) return "unlimited";
  return offer.quota->used > 0
             ? fmt::format("{} of {}", offer.quota->limit - *offer.quota->used, offer.quota->limit)
             : std::to_string(offer.quota->limit);
}

Strings row_of(const Offer& offer, const supply::Need& need) {
  Strings row = {offer.zone, std::string(access::short_name(offer.kind))};
  if (offer.is_sold == false) {
    append(row, {"no", "-", "-", "-", "-"});
  } else if (offer.kind == supply::Kind::reservation) {
    append(row,
           {"yes", "-", "-", price_cell(offer.price),
            fmt::format("{} in {}", offer.free_vms * need.device.chips_per_vm, offer.reservation)});
  } else {
    const std::string no_odds = offer.kind == supply::Kind::on_demand ? "-" : "unknown";
    append(row, {offer.is_sold ? "yes" : "unknown", quota_cell(offer),
                 offer.odds ? fmt::format("{:.0f}%", *offer.odds * 100) : no_odds,
                 price_cell(offer.price), "-"});
  }
  return row;
}

Json item_of(const Offer& offer, const supply::Need& need) {
  const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
  const bool is_reserved = offer.kind == supply::Kind::reservation;
  Json item = supply::json_of(offer.price);
  item.update(
      {{"zone", offer.zone},
       {"capacity", access::short_name(offer.kind)},
       {"sold", or_null(offer.is_sold)},
       {"quota", offer.quota ? Json(offer.quota->limit) : Json()},
       {"quota_in_use", offer.quota ? or_null(offer.quota->used) : Json()},
       {"reservation", is_reserved ? Json(offer.reservation) : Json()},
       {"free_chips", is_reserved ? Json(offer.free_vms * need.device.chips_per_vm) : Json()},
       {"obtainability", or_null(offer.odds)},
       {"ruled_out", offer.grade(need) >= Offer::Grade::too_small}});
  return item;
}

/// What the numbers of the table are.
std::string legend_of(std::span<const Offer> offers, const supply::Need& need) {
  std::set<std::string> dates;
  for (const Offer& offer : offers) {
    if (offer.price) dates.insert(offer.price->date);
  }
  std::string legend =
      fmt::format("For {}, which is {}. QUOTA and RESERVED count those.\n",
                  need.device.amount(need.vms), count_of(need.chips(), need.device.chip_noun()));
  if (!dates.empty())
    legend += fmt::format("Prices are estimates, from each region's list price of {}{}.\n",
                          *dates.begin(), dates.size() > 1 ? " or later" : "");
  return legend;
}

struct Capacity {
  std::string type;
  std::optional<std::string> slices;
  std::optional<std::string> nodes;
  std::string cluster;

  void bind(Flags& flags) {
    flags.section("Hardware");
    flags.add("DEVICE_TYPE", type, "A name from `xpk devices list`, such as v5p-128.");
    flags.add("--num-slices N", slices, "How many slices. Else 1.");
    flags.add("--num-nodes N", nodes, "For GPUs, how many VMs. Else 2, as for `cluster create`.");
    flags.section("Cluster");
    flags.add("--cluster NAME", cluster,
              "The name for the cluster in the last line. Else that of the device type.");
  }

  ExitCode run(Session& session) const {
    Problems& problems = session.problems();
    supply::Need need{.device =
                          hardware::check_device(problems, type).value_or(hardware::Device())};
    const int count = hardware::check_node_count(
        problems, need.device,
        check_number(problems, "--num-slices", slices.value_or("1"), {1, limits::slices}), nodes,
        /*default_nodes=*/2);
    need.vms = std::int64_t{count} * need.device.vms_per_slice;
    if (need.vms > limits::nodes)
      problems.add(fmt::format("{} are over GKE's limit of {} nodes", need.device.amount(need.vms),
                               limits::nodes),
                   fmt::format("Pass {} or fewer.", need.device.size_flag(limits::nodes)));
    if (!cluster.empty()) check_name(problems, "--cluster", cluster);
    need.place = session.begin(Choice{.needs_a_cluster = false, .needs_a_zone = false})
                     .target()
                     .place.value();
    const std::vector<Offer> offers = flow::find_capacity(session.run(), need);

    const std::string name = cluster.empty() ? need.device.device_type : cluster;
    Json items = Json::array();
    std::vector<Strings> rows = {
        {"ZONE", "CAPACITY", "SOLD", "QUOTA", "ODDS", "USD_PER_HOUR", "RESERVED"}};
    for (const Offer& offer : offers) {
      rows.push_back(row_of(offer, need));
      items.emplace_back(item_of(offer, need))["command"] =
          offer.is_sold == false ? Json() : Json(supply::command_for(offer, need, name));
    }
    std::string text =
        format_table(rows, session.width(), /*gap=*/2) + "\n" + legend_of(offers, need);
    const Offer::Grade best = offers.front().grade(need);
    if (best == Offer::Grade::too_small)
      text += "No quota or reservation looks large enough, so this may fail:\n";
    text += best == Offer::Grade::not_sold
                ? "It can be had only with a reservation, and the project has none.\n"
                : one_line(supply::command_for(offers.front(), need, name)) + "\n";
    session.print(items, text);
    return ExitCode::success;
  }
};

}  // namespace

Commands capacity_commands() {
  return {{.name = "capacity",
           .summary = "Rank the zones and kinds of capacity in which hardware can be had.",
           .examples = "xpk capacity v5p-128 --num-slices 2\nxpk capacity h100-80gb-8 --num-nodes "
                       "4 --output json",
           .handler = argv::reads<Capacity>}};
}

}  // namespace xpk::commands
