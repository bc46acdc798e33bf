#include "xpk/kube/listing.hpp"

namespace xpk::kube {

Json visit_page(const std::string& page, const std::function<void(const Json&)>& visit) {
  constexpr int depth_of_an_item = 2;
  const auto on_event = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (event == Json::parse_event_t::key) return parsed != "managedFields";
    if (event != Json::parse_event_t::object_end || depth != depth_of_an_item) return true;
    visit(parsed);
    return false;
  };
  const Json rest = Json::parse(page, on_event, /*allow_exceptions=*/false);
  if (!at(rest, "/items").is_array()) refuse_reply(page, "kubectl", "with a list");
  return at(rest, "/metadata");
}

plan::Step get_page(const Context& context, const Collection& collection,
                    const std::string& token) {
  std::string path = collection.path + "?limit=1000";
  if (!collection.query.empty()) path += "&" + collection.query;
  if (!token.empty()) path += "&continue=" + token;  // It is base64url.
  return get_path(context, collection.what, path);
}

bool visit_all(plan::Executor& executor, const Context& context, const Collection& collection,
               const std::function<void()>& restart,
               const std::function<void(const Json&)>& visit) {
  constexpr int most_restarts = 3;
  for (int restarts = 0;; ++restarts) {
    restart();
    try {
      std::string token;
      while (true) {
        const plan::Outcome page = executor.read(get_page(context, collection, token));
        if (!page.answered()) return false;
        token = text_at(visit_page(page.out, visit), "/continue");
        if (token.empty()) return true;
      }
    } catch (const plan::StepError& error) {
      if (error.kind() != plan::ErrorKind::expired || restarts == most_restarts) throw;
    }
  }
}

}  // namespace xpk::kube
