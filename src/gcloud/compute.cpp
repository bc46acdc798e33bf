#include "xpk/gcloud/compute.hpp"

namespace xpk::gcloud {

plan::Step describe_policy(const Place& place, const std::string& name) {
  plan::Run run = query({"compute", "resource-policies", "describe", name}, place.project,
                        {"--region=" + place.region});
  run.tolerated = {plan::ErrorKind::not_found};
  return {.title = "Look up placement policy " + name, .action = std::move(run)};
}

plan::Step create_workload_policy(const Place& place, const std::string& name,
                                  const std::string& topology) {
  plan::Run run = change(
      {"compute", "resource-policies", "create", "workload-policy", name}, place.project,
      {"--region=" + place.region, "--type=HIGH_THROUGHPUT", "--accelerator-topology=" + topology});
  run.tolerated = {plan::ErrorKind::already_exists};  // Clusters of a region share their policies.
  return {.title = "Create placement policy " + name,
          .action = std::move(run),
          .effect = plan::Effect::add};
}

}  // namespace xpk::gcloud
