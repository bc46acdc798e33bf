#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "xpk/kube/listing.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/plan/retry.hpp"
#include "xpk/plan/streams.hpp"

namespace xpk::kube {

/// Lists a collection, then watches it, and starts over whenever the connection ends.
class Follower {
 public:
  Follower(Context context, Collection collection)
      : context_(std::move(context)), collection_(std::move(collection)) {}
  virtual ~Follower() = default;

  plan::Step first_page() const { return get_page(context_, collection_); }
  /// The watch for what changes after `version`.
  plan::Step watch_from(const std::string& version) const;

  /// Starts the next call, if one is due.
  void keep_up(plan::Streams& streams);

  /// False if the event is of another stream. Throws Error if trying again cannot help.
  bool take(const plan::Streams::Event& event, process::Time now);

  bool has_listed() const { return has_listed_; }
  /// The last object that was seen to go, as it was then. Null if there is none.
  const Json& last_removed() const { return last_removed_; }

  /// Why the copy may be out of date. Empty while the cluster answers.
  const std::string& trouble() const { return trouble_; }

 protected:
  enum class News : std::uint8_t { list_begins, listed, list_ends, stored, removed };

  virtual void hear(News news, const Json& object) = 0;

 private:
  void take_change(std::string_view line);
  void take_page();

  Context context_;
  Collection collection_;
  Json last_removed_;
  std::string trouble_;

  plan::Step call_;
  std::optional<process::ChildId> child_;
  std::optional<std::string> version_;  ///< Set if the call is a watch.
  std::string page_;                    ///< What has come of the page that is being read.
  std::string next_page_;               ///< Its token. Empty for the first.
  process::Time due_;
  bool has_listed_ = false;
  int failures_ = 0;
  plan::Persistence persistence_;
};

/// A copy of a collection that keeps itself up to date. It holds what `extract` makes of each
/// object.
template <typename Item = Json>
class Mirror final : public Follower {
 public:
  using Objects = std::map<std::string, Item>;  ///< By uid.

  Mirror(Context context, Collection collection,
         std::function<Item(const Json&)> extract = std::identity())
      : Follower(std::move(context), std::move(collection)), extract_(std::move(extract)) {}

  /// Nothing until the first answer.
  const std::optional<Objects>& objects() const { return objects_; }

 private:
  void hear(News news, const Json& object) override {
    if (news == News::list_begins) listed_.clear();
    if (news == News::listed) listed_.emplace(uid_of(object), extract_(object));
    if (news == News::list_ends) objects_ = std::exchange(listed_, {});
    if (news == News::stored) objects_->insert_or_assign(uid_of(object), extract_(object));
    if (news == News::removed) objects_->erase(uid_of(object));
  }

  std::function<Item(const Json&)> extract_;
  std::optional<Objects> objects_;
  Objects listed_;  ///< From the pages so far.
};

}  // namespace xpk::kube
