#include "xpk/agent/container/launch.hpp"

#include <cctype>
#include <ranges>

#include "xpk/base/json.hpp"

namespace xpk::agent {

// NOLINTNEXTLINE(misc-use-internal-linkage): the library finds the two functions by their
// namespace.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, argv, variables, folder, is_sandboxed, has_input,
                                   archive, aliases)

namespace {

bool is_part_of_a_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || has(std::string_view("_.-"), c);
}

}  // namespace

std::string translate(std::string_view text, const Aliases& aliases) {
  std::string result;
  for (std::size_t index = 0; index < text.size();) {
    const std::string_view rest = text.substr(index);
    // After one of those, a path goes on one that has started earlier: "$HOME/data", "gs://data".
    const std::string_view past = text.substr(0, index);
    const char before = past.empty() ? ' ' : past.back();
    const bool is_start = past.ends_with(":-") || past.ends_with("file://") ||
                          (!is_part_of_a_name(before) &&
                           (rest.front() != '/' || !has(std::string_view("/~})*"), before)));
    // Of two that match, the longer sorts later.
    const auto backwards = std::views::reverse(aliases);
    const auto alias =
        !is_start ? backwards.end() : std::ranges::find_if(backwards, [&](auto& entry) {
          const std::string& name = entry.first;
          return rest.starts_with(name) &&
                 (rest.size() == name.size() || !is_part_of_a_name(rest[name.size()]));
        });
    const bool is_found = alias != backwards.end();
    result += is_found ? alias->second : rest.substr(0, 1);
    index += is_found ? alias->first.size() : 1;
  }
  return result;
}

// As CBOR, because a Secret's value need not be text.
Launch Launch::read(const Path& container_folder) {
  return Json::from_cbor(read_file(container_folder / "launch")).get<Launch>();
}

void Launch::write(const Path& container_folder) const {
  std::string bytes;
  Json::to_cbor(Json(*this), bytes);
  write_file(container_folder / "launch", bytes, 0600);
}

}  // namespace xpk::agent
