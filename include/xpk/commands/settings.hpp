#pragma once

#include <map>
#include <optional>
#include <string>

#include "xpk/base/environment.hpp"
#include "xpk/base/json.hpp"

namespace xpk::commands {

/// The user's settings, in the file that upstream uses. Keys that xpk does not know are kept.
class Config {
 public:
  using Values = std::map<std::string, std::string>;

  static Path path(const Environment& environment);
  /// A file that does not exist is empty. Throws Error if it is malformed.
  static Config read(const Path& file);
  static Config parse(const std::string& text, std::string_view file_name);

  std::optional<std::string> find(const std::string& key) const;
  std::string state_bucket() const { return find("cluster-state-gcs-bucket").value_or(""); }
  Values values() const;
  void set(const std::string& key, const std::string& value);
  void unset(const std::string& key);

  /// What the file should hold.
  std::string text() const;

 private:
  Json document_ = {{"version", "v1"}, {"configs", Json::object()}};
};

}  // namespace xpk::commands
