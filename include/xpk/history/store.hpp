#pragma once

#include <functional>

#include "xpk/base/time.hpp"
#include "xpk/history/entry.hpp"

namespace xpk::history {

/// A folder for each place, with a file for each submission. A file's name tells when and what was
/// submitted and whether its outcome is still open, so that few files have to be read.
class Store {
 public:
  /// `complain` hears of each file that cannot be read. Such a file is left as it is.
  Store(Path folder, std::function<void(const Error&)> complain)
      : folder_(std::move(folder)), complain_(std::move(complain)) {}

  /// These two throw Error if they cannot write.
  void add(const Entry& entry, WallTime now) const;
  /// Takes what a cluster has said. With `all_at`, these were all the workloads of the place at
  /// that time, so the outcome of any other will never be known.
  void learn(const Place& place, std::span<const kube::Workload> seen,
             std::optional<WallTime> all_at = std::nullopt) const;

  /// Oldest first.
  std::vector<Entry> since(WallTime time) const;
  /// Those that have a workload or a sweep of that name, newest first, in one place or in all.
  std::vector<Entry> named(const std::string& name, const std::optional<Place>& place) const;
  /// For completion: of one place, or of all.
  Strings names(const std::optional<Place>& place) const;

 private:
  struct File {
    Path path;
    WallTime time;
    std::string name;
    bool is_open;
  };

  Path folder_of(const Place& place) const;
  /// Oldest first.
  std::vector<File> files(const std::optional<Place>& place) const;
  std::optional<Entry> read(const File& file) const;

  Path folder_;
  std::function<void(const Error&)> complain_;
};

}  // namespace xpk::history
