#include "xpk/kube/replies.hpp"

#include "xpk/kube/objects.hpp"

namespace xpk::kube {
namespace {

Json list_of(const plan::Outcome& outcome) {
  if (!outcome.answered()) return {{"items", Json::array()}};
  Json list = reply_of(outcome);
  if (!at(list, "/items").is_array()) refuse_reply(outcome.out, "kubectl", "with a list");
  return list;
}

}  // namespace

Json reply_of(const plan::Outcome& outcome) {
  return outcome.answered() ? parse_reply(outcome.out, "kubectl") : Json();
}

std::vector<Json> objects_of(const plan::Outcome& outcome) {
  if (trim(outcome.out).empty()) return {};  // That is how --ignore-not-found says "none".
  Json reply = reply_of(outcome);
  if (at(reply, "/items").is_array()) return std::move(reply["items"].get_ref<Json::array_t&>());
  if (name_of(reply).empty()) refuse_reply(outcome.out, "kubectl", "with objects");
  return std::vector<Json>(1, reply);
}

std::vector<Json> items_of(const plan::Outcome& outcome) {
  return std::move(list_of(outcome)["items"].get_ref<Json::array_t&>());
}

Json first_item_of(const plan::Outcome& outcome) { return at(list_of(outcome), "/items/0"); }

std::int64_t length_of(const plan::Outcome& first_page) {
  const Json page = list_of(first_page);
  return std::ssize(page["items"]) + number_at(page, "/metadata/remainingItemCount");
}

}  // namespace xpk::kube
