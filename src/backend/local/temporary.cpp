#include <random>

#include <fmt/format.h>

#include "xpk/backend/local/control_plane.hpp"
#include "xpk/backend/local/local.hpp"

namespace xpk::backend::local {
namespace {

Path use_lock_of(const Path& folder) { return folder / "xpk.lock"; }

void remove_cluster(const Site& site) noexcept {
  try {
    halt(site);
    remove_folder(site.folder);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next one tries again.
  }
}

Site choose_site(Run& run, const std::string& name) {
  const std::string id = run.produce({}, std::string("<CLUSTER>"),
                                     [] { return fmt::format("{:08x}", std::random_device()()); });
  return {.name = name,
          .folder = std::filesystem::absolute(run.environment().state_folder() / "temporary" / id),
          .is_temporary = true};
}

/// Makes its folder, and gives the lock that says it is in use.
Descriptor claim(const Site& site) {
  const Path all = site.folder.parent_path();
  make_private_folder(all.parent_path());
  make_private_folder(all);
  // A folder that another xpk has made and not locked yet must not be taken for a leftover.
  const Descriptor turn = lock_file(all.string() + ".lock");
  for (const auto& entry : std::filesystem::directory_iterator(all)) {
    if (!is_locked(use_lock_of(entry))) remove_cluster({.name = site.name, .folder = entry});
  }
  make_private_folder(site.folder);
  return lock_file(use_lock_of(site.folder));
}

}  // namespace

Temporary::Temporary(Run& run, const std::string& name) : Temporary(choose_site(run, name)) {
  run.options().has_own_kubeconfig = run.options().has_own_cache = true;
}

Temporary::Temporary(const Site& site)
    : Local({.cluster = site.name, .context = site.context(), .abilities = site.abilities(true)},
            site) {}

Temporary::~Temporary() {
  if (in_use_) remove_cluster(site());
}

flow::Provisioned Temporary::provision(Run& run, const cluster::Spec& spec) {
  run.assume_the_rest();
  run.perform(outline_start(site(), spec, {.runs = true}, {}, /*is_new=*/true), [&] {
    run.executor();  // From here on Ctrl-C is an error, which removes the cluster on its way.
    in_use_ = claim(site());
    run.say(fmt::format("Starting {} on this machine.", spec.device.amount(spec.vms())));
    start_quietly(run, site(), spec);
  });
  return {.spec = spec, .link = assumed_link()};
}

plan::Plan Temporary::plan_removal(Run& /*run*/) { return plan_teardown(site(), ""); }

void Temporary::forget(Run& /*run*/) {
  remove_cluster(site());
  in_use_.close();
}

}  // namespace xpk::backend::local
