#pragma once

#include <functional>
#include <span>

#include "xpk/monitor/status.hpp"

/// The report that a user hands to whoever helps with a cluster.
namespace xpk::monitor {

/// A read, and what the report shows of its reply.
struct Probe {
  plan::Step read;
  std::function<std::string(const plan::Outcome&)> render{};  ///< Else all that it printed.
};

std::vector<Probe> cloud_probes(const gcloud::Place& place, const std::string& cluster);
std::vector<Probe> cluster_probes(const access::Link& link, const std::string& space);

/// Its texts hold no secret that xpk can recognise.
struct Section {
  std::string title;
  std::string command{};
  std::string text{};
  bool has_failed = false;
};

Section failed_section(std::string title, const Error& error);

/// Runs the probes side by side. Here and below, a failure is recorded and stops nothing.
std::vector<Section> run_probes(plan::Executor& executor, std::span<const Probe> probes);
/// The controller of super-slicing, if `sections` show that the cluster has it.
std::vector<Probe> further_probes(const access::Link& link, std::span<const Section> sections);
std::vector<Section> inspect_workloads(plan::Executor& executor, const access::Link& link,
                                       const std::string& space);
std::vector<Section> inspect_workload(plan::Executor& executor, const Subject& subject);
/// `workload` may be empty.
Section console_links(const gcloud::ClusterRef& cluster, const std::string& space,
                      const std::string& workload);

/// Without the value of any variable, and without what looks like a credential.
Json masked(Json object);

std::string as_report(std::span<const Section> sections);

}  // namespace xpk::monitor
