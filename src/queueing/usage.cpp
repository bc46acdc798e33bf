#include "xpk/queueing/usage.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/base/table.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/queueing/quota.hpp"

namespace xpk::queueing {
namespace {

using process::Colour;
using process::Stream;

std::string heading_of(const Quota& quota) { return quota.flavor + ":" + quota.resource; }

/// Kueue writes 232G as 226562500Ki. This is the shortest exact form, or else a rounded one.
std::string readable(const std::string& quantity) {
  constexpr std::size_t short_enough = 6;
  constexpr double gibibyte = 1024 * mebibyte;
  const double bytes = parse_quantity(quantity).value_or(0);
  if (quantity.size() <= short_enough || bytes < 1e9) return quantity;
  if (std::fmod(bytes, 1e9) == 0) return fmt::format("{:.0f}G", bytes / 1e9);
  return fmt::format("{:.{}f}Gi", bytes / gibibyte, bytes < 100 * gibibyte ? 1 : 0);
}

std::string fraction_of(const Quota& quota) {
  return readable(quota.reserved) + "/" + readable(quota.nominal);
}

/// Over 1 if the queue borrows.
double share_of(const Quota& quota) {
  const double reserved = parse_quantity(quota.reserved).value_or(0);
  const double nominal = parse_quantity(quota.nominal).value_or(0);
  if (nominal > 0) return reserved / nominal;
  return reserved > 0 ? 1 : 0;
}

/// It is empty only if nothing is used, and full only if nothing is left.
std::string bar_of(double share, int width, const process::Terminal& terminal) {
  int filled = share > 0 ? std::clamp(static_cast<int>(share * width), 1, width - 1) : 0;
  if (share >= 1) filled = width;
  std::string used;
  std::string free;
  for (int cell = 0; cell < width; ++cell)
    (cell < filled ? used : free) += cell < filled ? "█" : "░";
  return terminal.paint(share >= 1 ? Colour::yellow : Colour::green, used, Stream::out) +
         terminal.paint(Colour::dim, free, Stream::out);
}

}  // namespace

Holder Holder::parse(const Json& record) {
  return {kube::space_of(record), text_at(record, "/spec/queueName"),
          text_at(record, "/status/admission/clusterQueue"), charges_of(record)};
}

bool may_miss_usage(std::span<const Queue> cluster_queues, const plan::Outcome& flavors) {
  std::set<std::string> unlisted;
  for (const Json& flavor : kube::items_of(flavors)) unlisted.insert(kube::name_of(flavor));
  std::int64_t admitted = 0;
  for (const Queue& queue : cluster_queues) {
    admitted += queue.admitted;
    for (const Quota& quota : queue.quotas) unlisted.erase(quota.flavor);
  }
  return admitted > 0 && std::ranges::any_of(unlisted, [](auto& name) {
           return device_of_flavor(name).has_value();
         });
}

void add_missed_usage(std::span<Queue> queues, std::span<const Holder> holders,
                      const std::string& space) {
  for (const Holder& holder : holders) {
    const auto queue = std::ranges::find(
        queues, space.empty() ? holder.cluster_queue : holder.local_queue, &Queue::name);
    if (queue == queues.end() || (!space.empty() && holder.space != space)) continue;
    for (const Charge& charge : holder.charges) {
      const auto quota = std::ranges::find(queue->quotas, charge.resource, &Quota::resource);
      if (quota != queue->quotas.end() &&
          std::ranges::count(queue->quotas, charge.flavor, &Quota::flavor) == 0)
        quota->reserved = quantity_of(amount_of(quota->reserved) + charge.amount);
    }
  }
}

std::string usage_table(std::span<const Queue> queues) {
  Strings headings;
  for (const Queue& queue : queues) {
    for (const Quota& quota : queue.quotas) {
      if (!has(headings, heading_of(quota))) headings.push_back(heading_of(quota));
    }
  }
  std::vector<Strings> rows = {{"QUEUE", "ADMITTED_WORKLOADS", "PENDING_WORKLOADS"}};
  append(rows.front(), headings);
  for (const Queue& queue : queues) {
    Strings row = {queue.name, std::to_string(queue.admitted), std::to_string(queue.pending)};
    for (const std::string& heading : headings) {
      const auto quota = std::ranges::find(queue.quotas, heading, heading_of);
      row.push_back(quota == queue.quotas.end() ? "0/0" : fraction_of(*quota));
    }
    rows.push_back(std::move(row));
  }
  return format_table(rows);
}

std::string usage_bars(std::span<const Queue> queues, const process::Terminal& terminal) {
  std::size_t heading_width = 0;
  std::size_t fraction_width = 0;
  for (const Queue& queue : queues) {
    for (const Quota& quota : queue.quotas) {
      heading_width = std::max(heading_width, heading_of(quota).size());
      fraction_width = std::max(fraction_width, fraction_of(quota).size());
    }
  }
  constexpr int spacing = 16;
  const int room = terminal.columns(Stream::out).value_or(0) - spacing -
                   static_cast<int>(heading_width + fraction_width);
  std::string text = queues.empty() ? "  none\n" : "";
  for (const Queue& queue : queues) {
    text += fmt::format("  {}: {} admitted, {} pending\n", one_line(queue.name), queue.admitted,
                        queue.pending);
    for (const Quota& quota : queue.quotas) {
      const double share = share_of(quota);
      text += fmt::format("    {:{}}  {} {:3.0f}%  {}\n", one_line(heading_of(quota)),
                          heading_width, bar_of(share, std::clamp(room, 10, 40), terminal),
                          std::floor(share * 100 + 1e-9), one_line(fraction_of(quota)));
    }
  }
  return text;
}

Json usage_json(std::span<const Queue> queues) {
  Json items = Json::array();
  for (const Queue& queue : queues) {
    Json quotas = Json::array();
    for (const Quota& quota : queue.quotas) {
      quotas.push_back({{"flavor", quota.flavor},
                        {"resource", quota.resource},
                        {"reserved", quota.reserved},
                        {"quota", quota.nominal}});
    }
    Json item = {{"name", queue.name},
                 {"admitted_workloads", queue.admitted},
                 {"pending_workloads", queue.pending},
                 {"why_inactive", queue.why_inactive},
                 {"quotas", std::move(quotas)}};
    if (!queue.cluster_queue.empty()) item["cluster_queue"] = queue.cluster_queue;
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace xpk::queueing
