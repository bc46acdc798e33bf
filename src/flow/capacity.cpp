#include "xpk/flow/capacity.hpp"

#include <fmt/format.h>

namespace xpk::flow {

std::vector<supply::Offer> find_capacity(Run& run, const supply::Need& need) {
  const std::string& project = need.place.project;
  supply::Market market;
  std::optional<gcloud::Access> access;
  plan::Reads reads;
  market.read_sellers(reads, project, need.device);
  market.read_quotas(reads, project, need.device,
                     std::array{supply::Kind::on_demand, supply::Kind::spot});
  market.read_reservations(reads, project);
  market.read(reads, gcloud::Access::ask(), "Google's odds and Spot prices", "roles/compute.viewer",
              [&](const plan::Outcome& reply) { access = gcloud::Access::parse(reply); });
  run.stop_unless_real([&] {
    std::array any = {supply::Offer{.zone = "<ZONE>", .kind = supply::Kind::spot}};
    plan::Reads advice;
    supply::read_advice(advice, {}, need, any, market);
    return plan::Plan(reads.steps()).then(plan::Plan(advice.steps()));
  });

  const std::vector<plan::Outcome> replies = run.executor().read(reads.steps());
  // Without gcloud or a login, a table of unknowns would only hide the cause.
  if (const plan::Failure& failure = replies.front().failure;
      failure.kind == plan::ErrorKind::missing_program ||
      failure.kind == plan::ErrorKind::unauthenticated)
    plan::raise_failure(reads.steps().front(), failure);
  reads.hand_out(replies);

  std::vector<supply::Offer> offers = supply::make_offers(need, market);
  if (access) {
    plan::Reads advice;
    supply::read_advice(advice, *access, need, offers, market);
    advice.run(run.executor());
  }
  if (!market.gaps.empty()) run.warn(Error(Fault::failure, market.gaps));
  if (offers.empty()) {
    throw Error(
        Fault::failure,
        fmt::format("xpk finds no zone in which project {} can have {}", project, need.device.name),
        "Google lists some hardware only once a project has been let in. With --zone, xpk shows "
        "what it knows of that zone.");
  }
  supply::rank(offers, need);
  return offers;
}

}  // namespace xpk::flow
