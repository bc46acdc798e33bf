#include "xpk/gcloud/advice.hpp"

#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "xpk/gcloud/call.hpp"

namespace xpk::gcloud {
namespace {

constexpr auto http_rules = std::to_array<plan::ErrorRule>({
    {"error: 400", plan::ErrorKind::not_found},
    {"error: 404", plan::ErrorKind::not_found},
    {"error: 403", plan::ErrorKind::denied},
});

constexpr plan::Program curl = {
    .install_hint = "Install it with your system's package manager.",
    .complaint = [](std::string_view err) { return std::string(err); },
    .rules = http_rules,
};

/// The token goes by standard input, which no log and no list of processes shows.
plan::Run post(const Access& access, const Place& place, std::string_view method,
               const Json& body) {
  return {.argv = {"curl", "--disable", "--silent", "--show-error", "--fail", "--header", "@-",
                   "--header", "Content-Type: application/json", "--data-raw", body.dump(), "--url",
                   fmt::format("{}/compute/beta/projects/{}/regions/{}/advice/{}", access.endpoint,
                               place.project, place.region, method)},
          .input = "Authorization: Bearer " + access.token + "\n",
          .program = &curl};
}

/// Google leaves out a list that is empty.
Json records_in(const plan::Outcome& reply, const char* key, std::string_view manner) {
  const Json whole = parse_reply(reply.out, "Compute Engine");
  if (!whole.is_object() || (whole.contains(key) && !whole[key].is_array()))
    refuse_reply(reply.out, "Compute Engine", manner);
  return whole.value(key, Json::array());
}

}  // namespace

plan::Step Access::ask() {
  return {
      .title = "Get an access token",
      .action = query(
          {"config", "config-helper"}, "",
          {"--format=json(credential.access_token,configuration.properties.core.universe_domain,"
           "configuration.properties.api_endpoint_overrides.compute)"})};
}

Access Access::parse(const plan::Outcome& reply) {
  // No error may quote this reply.
  const Json helper = Json::parse(reply.out, nullptr, /*allow_exceptions=*/false);
  Access access{.token = text_at(helper, "/credential/access_token")};
  if (access.token.empty())
    throw Error(Fault::failure, "gcloud did not answer with an access token");
  const Json& properties = at(helper, "/configuration/properties");
  if (const std::string universe = text_at(properties, "/core/universe_domain"); !universe.empty())
    access.endpoint = "https://compute." + universe;
  if (const std::string other = text_at(properties, "/api_endpoint_overrides/compute");
      !other.empty())
    access.endpoint = other.substr(0, other.find('/', other.find("//") + 2));
  return access;
}

plan::Step get_odds(const Access& access, const Place& place, const Wish& wish) {
  Json body = {{"size", wish.vms}};
  body["distributionPolicy"] = {{"targetShape", "ANY_SINGLE_ZONE"},
                                {"zones", Json::array({{{"zone", "zones/" + place.zone}}})}};
  body["instanceFlexibilityPolicy"]["instanceSelections"]["only"]["machineTypes"][0] =
      wish.machine_type;
  Json& properties = body["instanceProperties"];
  properties["scheduling"]["provisioningModel"] = wish.is_flex_start ? "FLEX_START" : "SPOT";
  if (wish.is_flex_start)
    properties["scheduling"]["maxRunDuration"] = "604800s";  // GKE's seven days.
  if (!wish.topology.empty()) properties["acceleratorTopology"] = wish.topology;
  return {.title = fmt::format("Ask for the odds of {} VMs in {}",
                               wish.is_flex_start ? "flex-start" : "Spot", place.zone),
          .action = post(access, place, "capacity", body)};
}

std::optional<double> odds_in(const plan::Outcome& reply) {
  const Json recommendations = records_in(reply, "recommendations", "with an estimate");
  if (recommendations.empty()) return std::nullopt;
  const Json& scores = at(recommendations, "/0/scores");
  const Json odds = scores.is_object() ? scores.value("obtainability", Json(0)) : Json();
  if (!odds.is_number() || odds < 0 || odds > 1)
    refuse_reply(reply.out, "Compute Engine", "with an estimate");
  return odds.get<double>();
}

plan::Step get_spot_price(const Access& access, const Place& place,
                          const std::string& machine_type) {
  Json body = {{"types", Json::array({"PRICE"})}};
  body["instanceProperties"] = {{"machineType", machine_type},
                                {"scheduling", {{"provisioningModel", "SPOT"}}}};
  return {.title = "Read the price of Spot VMs in " + place.region,
          .action = post(access, place, "capacityHistory", body)};
}

std::optional<SpotPrice> spot_price_in(const plan::Outcome& reply) {
  std::optional<SpotPrice> newest;
  for (const Json& record : records_in(reply, "priceHistory", "with prices")) {
    const Json& money = at(record, "/listPrice");
    const std::string start = text_at(record, "/interval/startTime");
    const SpotPrice price{.usd_per_vm_hour = static_cast<double>(number_at(money, "/units")) +
                                             static_cast<double>(number_at(money, "/nanos")) / 1e9,
                          .date = start.substr(0, start.find('T'))};
    if (price.usd_per_vm_hour <= 0 || price.date.empty() ||
        text_at(money, "/currencyCode") != "USD")
      refuse_reply(record.dump(), "Compute Engine", "with a dated price in dollars");
    if (!newest || price.date >= newest->date) newest = price;
  }
  return newest;
}

}  // namespace xpk::gcloud
