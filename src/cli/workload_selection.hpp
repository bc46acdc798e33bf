#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/workload/filter.hpp"

/// What several commands for workloads share.
namespace xpk::cli {

void bind(Flags& flags, workload::FilterOptions& options);
void bind_namespace(Flags& flags, std::string& space);
void bind_priority(Flags& flags, std::string& priority);

/// The first read of a listing, which is what a dry run shows of it.
plan::Step first_page_of_workloads(const kube::Context& context, const std::string& space);

}  // namespace xpk::cli
