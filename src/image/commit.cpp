#include "xpk/image/commit.hpp"

#include "xpk/image/private_files.hpp"

namespace xpk::image {

std::optional<plan::Step> Commit::ask(const Path& folder) {
  if (!is_in_a_repository(folder)) return std::nullopt;
  plan::Run run{.argv = {"git", "-C", folder, "--no-optional-locks", "status", "--porcelain=v2",
                         "--branch", "--untracked-files=normal"},
                .deadline = std::chrono::seconds(30)};
  plan::tolerate_all(run);
  return plan::Step{.title = "Ask git for the commit", .action = std::move(run)};
}

Commit Commit::parse(const plan::Outcome& reply) {
  constexpr std::string_view lead_in = "# branch.oid ";
  Commit commit;
  for (const std::string_view line : lines(reply.out)) {
    if (line.starts_with(lead_in) && !line.ends_with("(initial)"))
      commit.hash = line.substr(lead_in.size());
    commit.is_dirty = commit.is_dirty || !line.starts_with('#');
  }
  return commit.hash.empty() ? Commit() : commit;
}

}  // namespace xpk::image
