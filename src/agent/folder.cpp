#include "xpk/agent/folder.hpp"

#include <map>

#include "xpk/process/spawn.hpp"

namespace xpk::agent {

void clear_pods(const Folder& folder) {
  if (!std::filesystem::exists(folder.processes_lock())) return;
  // Each supervisor ends its container when the agent goes. Without a sandbox, processes can be
  // left only if their supervisor was killed too.
  const Descriptor lock = lock_file(folder.processes_lock());
  process::kill_marked(cluster_variable, folder.root.string());
  remove_folder(folder.pods());
}

void prune_archives(const Folder& folder, const std::set<std::string>& in_use,
                    std::uintmax_t most_bytes) {
  namespace fs = std::filesystem;
  std::error_code gone;
  std::multimap<fs::file_time_type, Path, std::greater<>> unused;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.apps(), gone)) {
    if (!in_use.contains(entry.path().filename()))
      unused.emplace(entry.last_write_time(gone), entry.path());
  }
  std::uintmax_t bytes = 0;
  for (const auto& [time, path] : unused) {
    bytes += fs::file_size(path, gone);
    if (bytes > most_bytes && time < fs::file_time_type::clock::now() - std::chrono::hours(1))
      fs::remove(path, gone);
  }
}

}  // namespace xpk::agent
