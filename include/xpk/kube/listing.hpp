#pragma once

#include <functional>
#include <optional>

#include "xpk/kube/kubectl.hpp"

namespace xpk::kube {

/// A collection of objects, such as the pods of a namespace.
struct Collection {
  std::string what;     ///< Completes "Read ...".
  std::string path;     ///< Its API path.
  std::string query{};  ///< Selectors, encoded for a URL.
};

/// The part of an API path that keeps to a namespace. Without one, the path is for all.
inline std::string scope_of(const std::string& space) {
  return space.empty() ? "" : "namespaces/" + space + "/";
}

/// The read of one page. `token` is where the last page ended.
plan::Step get_page(const Context& context, const Collection& collection,
                    const std::string& token = "");

/// Hands each item of a page to `visit` as soon as it is parsed, and gives the page's metadata.
Json visit_page(const std::string& page, const std::function<void(const Json&)>& visit);

/// Pages through a collection, holding one object at a time. `restart` is called before the first
/// object, and again if the server makes the listing start over. False if the cluster does not
/// serve the collection.
bool visit_all(plan::Executor& executor, const Context& context, const Collection& collection,
               const std::function<void()>& restart, const std::function<void(const Json&)>& visit);

/// What `extract` makes of each object, or nothing if the cluster does not serve the collection.
template <typename Extract, typename Item = std::invoke_result_t<Extract, const Json&>>
std::optional<std::vector<Item>> list(plan::Executor& executor, const Context& context,
                                      const Collection& collection, Extract extract) {
  std::vector<Item> items;
  const bool is_served = visit_all(
      executor, context, collection, [&] { items.clear(); },
      [&](const Json& object) { items.push_back(extract(object)); });
  return is_served ? std::optional(std::move(items)) : std::nullopt;
}

/// The same, where a collection that is not served counts as empty.
template <typename Extract, typename Item = std::invoke_result_t<Extract, const Json&>>
std::vector<Item> list_any(plan::Executor& executor, const Context& context,
                           const Collection& collection, Extract extract) {
  return list(executor, context, collection, extract).value_or(std::vector<Item>());
}

}  // namespace xpk::kube
