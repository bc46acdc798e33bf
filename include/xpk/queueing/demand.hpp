#pragma once

#include <map>

#include "xpk/base/json.hpp"

/// What a JobSet or a Job asks for, in Kueue's terms.
namespace xpk::queueing {

/// By resource, in whole thousandths, so that sums are exact.
using Amounts = std::map<std::string, double>;

/// A Kubernetes quantity in thousandths, and back.
double amount_of(const Json& quantity);
std::string quantity_of(double amount);

/// How many pods a Job runs at a time. It takes a Job, or the template of one.
std::int64_t pods_at_once(const Json& job);

/// Each kind of pod that it runs: a name, a count and a template.
Json pod_sets_of(const Json& owner);

/// The requests of all pods of a set.
Amounts requests_of(const Json& pod_set);

/// How many containers the pods of those sets run at once.
std::int64_t containers_of(const Json& pod_sets);

/// An amount, in thousandths, that Kueue counts against one quota.
struct Charge {
  std::string flavor;
  std::string resource{};
  double amount = 0;
};

/// Those of a Workload. None unless it holds quota.
std::vector<Charge> charges_of(const Json& record);

}  // namespace xpk::queueing
