#include "xpk/gcloud/quotas.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "xpk/gcloud/call.hpp"

namespace xpk::gcloud {

plan::Step list_regions(const std::string& project) {
  return {.title = "Read the quotas of all regions",
          .action = query({"compute", "regions", "list"}, project, {"--format=json(name,quotas)"})};
}

Allowances allowances_of_metric(const plan::Outcome& listing, const std::string& metric) {
  Allowances allowances;
  for (const Json& region : list_of(listing)) {
    if (!at(region, "/quotas").is_array()) refuse_reply(listing.out, "gcloud", "with quotas");
    for (const Json& quota : at(region, "/quotas")) {
      if (text_at(quota, "/metric") != metric) continue;
      const auto amount = [&](const char* path) -> std::int64_t {
        const Json& value = at(quota, path);
        if (!value.is_number()) refuse_reply(quota.dump(), "gcloud", "with a limit and a usage");
        return std::llround(std::clamp(value.get<double>(), -1.0, 1e18));
      };
      allowances[text_at(region, "/name")] = {.limit = amount("/limit"), .used = amount("/usage")};
    }
  }
  return allowances;
}

plan::Step describe_quota(const std::string& project, const std::string& id) {
  return {.title = "Read the quota " + id,
          .action = query({"quotas", "info", "describe", id + "-per-project-region"}, project,
                          {"--service=compute.googleapis.com"})};
}

Allowances allowances_of_quota(const plan::Outcome& reply, const Json& dimension) {
  const Json entries = at(reply_of(reply), "/dimensionsInfos");
  if (!entries.is_array()) refuse_reply(reply.out, "gcloud", "with a quota");
  Allowances allowances;
  // They run from the most specific to the least, so the first that fits counts.
  for (const Json& entry : entries) {
    const bool is_of_another_family =
        std::ranges::any_of(dimension.items(), [&](const auto& wanted) {
          const std::string given = entry_at(entry, "/dimensions", wanted.key());
          return !given.empty() && lower(given) != lower(text_at(wanted.value(), ""));
        });
    if (is_of_another_family) continue;
    const Json& value = at(entry, "/details/value");  // Google leaves out a 0.
    if (!value.is_null() && !value.is_number_integer() && !parse_integer(text_at(value, "")))
      refuse_reply(entry.dump(), "gcloud", "with a number");
    for (const Json& region : at(entry, "/applicableLocations"))
      allowances.try_emplace(text_at(region, ""), Allowance{.limit = number_at(value, "")});
  }
  return allowances;
}

}  // namespace xpk::gcloud
