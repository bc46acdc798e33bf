#include "xpk/kube/mirror.hpp"

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"

namespace xpk::kube {

plan::Step Follower::watch_from(const std::string& version) const {
  // A connection that dies without a word is given up soon after the server should have ended it.
  constexpr std::chrono::seconds duration = std::chrono::minutes(5);
  plan::Run run =
      kubectl(context_,
              {"get", fmt::format("--raw={}?{}&watch=1&timeoutSeconds={}&resourceVersion={}",
                                  collection_.path, collection_.query, duration.count(), version)});
  run.deadline = duration + std::chrono::seconds(30);
  return {.title = "Watch " + collection_.what, .action = std::move(run)};
}

void Follower::keep_up(plan::Streams& streams) {
  if (child_ || streams.now() < due_) return;
  call_ = version_ ? watch_from(*version_) : get_page(context_, collection_, next_page_);
  child_ = streams.start(*call_.first_run());
}

bool Follower::take(const plan::Streams::Event& event, process::Time now) {
  if (event.id != child_) return false;
  const bool is_watch = version_.has_value();
  if (is_watch) {
    for (const std::string_view line : lines(event.lines)) take_change(line);
  } else {
    page_ += event.lines;
  }
  if (!event.has_ended) return true;

  child_.reset();
  version_.reset();
  if (event.failure) {
    if (!persistence_.goes_on(event.failure->kind, now)) plan::raise_failure(call_, *event.failure);
    trouble_ = event.failure->cause;
    next_page_.clear();
    due_ = now + plan::reconnect_delay(failures_++);
  } else if (is_watch) {
    persistence_.goes_on(std::nullopt, now);
    failures_ = 0;
    due_ = now + plan::reconnect_delay(0);
  } else {
    take_page();
  }
  page_ = std::string();
  return true;
}

void Follower::take_change(std::string_view line) {
  const Json change = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  const std::string type = text_at(change, "/type");
  const Json& object = at(change, "/object");
  if (type == "ADDED" || type == "MODIFIED") hear(News::stored, object);
  if (type == "DELETED") hear(News::removed, last_removed_ = object);
}

void Follower::take_page() {
  if (next_page_.empty()) hear(News::list_begins, {});
  const Json metadata = visit_page(page_, [&](const Json& object) { hear(News::listed, object); });
  next_page_ = text_at(metadata, "/continue");
  if (!next_page_.empty()) return;
  hear(News::list_ends, {});
  has_listed_ = true;
  version_ = text_at(metadata, "/resourceVersion");
  trouble_.clear();
}

}  // namespace xpk::kube
