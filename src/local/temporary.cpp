#include "xpk/local/temporary.hpp"

#include <random>

#include <fmt/format.h>

#include "xpk/local/control_plane.hpp"

namespace xpk::local {
namespace {

Path use_lock_of(const Path& folder) { return folder / "xpk.lock"; }

void remove_cluster(const Site& site) noexcept {
  try {
    halt(site);
    remove_folder(site.folder);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next one tries again.
  }
}

}  // namespace

Site TemporarySite::choose(const Environment& environment, const std::string& name) {
  const Path folder =
      environment.state_folder() / "temporary" / fmt::format("{:08x}", std::random_device()());
  return {.name = name, .folder = std::filesystem::absolute(folder), .is_temporary = true};
}

TemporarySite::TemporarySite(Site site) : site_(std::move(site)) {
  const Path all = site_.folder.parent_path();
  make_private_folder(all.parent_path());
  make_private_folder(all);
  // A folder that another xpk has made and not locked yet must not be taken for a leftover.
  const Descriptor turn = lock_file(all.string() + ".lock");
  for (const auto& entry : std::filesystem::directory_iterator(all)) {
    if (!is_locked(use_lock_of(entry))) remove_cluster({.name = site_.name, .folder = entry});
  }
  make_private_folder(site_.folder);
  in_use_ = lock_file(use_lock_of(site_.folder));
}

TemporarySite::~TemporarySite() { remove_cluster(site_); }

}  // namespace xpk::local
