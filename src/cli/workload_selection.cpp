#include "workload_selection.hpp"

namespace xpk::cli {

void bind(Flags& flags, workload::FilterOptions& options) {
  flags.section("Which workloads");
  flags.add("--workload WORKLOAD", options.name, "The one of exactly this name.");
  flags.add("--filter-by-job REGEX", options.pattern, "Those whose name has a match for this.");
  flags.add("--filter-by-status STATUS", options.status, "Those in this state.").choices =
      workload::status_filters();
}

void bind_namespace(Flags& flags, std::string& space) {
  flags.section("Cluster");
  flags.add("--namespace NAME", space, "The Kubernetes namespace.").aliases = {"-n"};
}

void bind_priority(Flags& flags, std::string& priority) {
  flags.add("--priority LEVEL", priority, "A higher one preempts a lower one.").choices = {
      "very-low", "low", "medium", "high", "very-high"};
}

plan::Step first_page_of_workloads(const kube::Context& context, const std::string& space) {
  return kube::get_page(context, kube::workload_collection(kube::kueue_versions.front(), space));
}

}  // namespace xpk::cli
