#pragma once

#include <map>
#include <optional>

#include "xpk/kube/listing.hpp"
#include "xpk/plan/retry.hpp"

namespace xpk::kube {

/// A copy of a collection that keeps itself up to date. It lists, then watches, and starts
/// over whenever the connection ends.
class Mirror {
 public:
  using Objects = std::map<std::string, Json>;  ///< By uid.

  Mirror(Context context, Collection collection)
      : context_(std::move(context)), collection_(std::move(collection)) {}

  /// The watch for what changes after `version`.
  plan::Step watch_from(const std::string& version) const;

  /// Starts the next call, if one is due.
  void keep_up(plan::Streams& streams);
  /// False if the event is of another stream. Throws Error if trying again cannot help.
  bool take(const plan::Streams::Event& event, process::Time now);

  /// Nothing until the first answer.
  const std::optional<Objects>& objects() const { return objects_; }
  /// The last object that was seen to go, as it was then. Null if there is none.
  const Json& last_removed() const { return last_removed_; }
  /// Why the copy may be out of date. Empty while the cluster answers.
  const std::string& trouble() const { return trouble_; }

 private:
  void take_change(std::string_view line);
  void take_page();

  Context context_;
  Collection collection_;
  std::optional<Objects> objects_;
  Json last_removed_;
  std::string trouble_;

  plan::Step call_;
  std::optional<process::ChildId> child_;
  std::optional<std::string> version_;  ///< Set if the call is a watch.
  std::string page_;                    ///< What has come of the page that is being read.
  std::string next_page_;               ///< Its token. Empty for the first.
  Objects listed_;                      ///< From the pages before it.
  process::Time due_;
  int failures_ = 0;
  plan::Persistence persistence_;
};

}  // namespace xpk::kube
