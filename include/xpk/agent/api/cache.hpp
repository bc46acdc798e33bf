#pragma once

#include <map>

#include "xpk/agent/api/client.hpp"

namespace xpk::agent {

/// By `key_of`.
using Objects = std::map<std::string, Json>;

/// "NAMESPACE/NAME". The namespace of a cluster-wide object is empty.
std::string key_of(const std::string& space, const std::string& name);
std::string key_of(const Json& object);
/// Null if there is none.
const Json& find_in(const Objects& objects, const std::string& key);

/// Keeps `objects` equal to all those of one kind. It lists them, then watches.
class Cache {
 public:
  /// `query` narrows them. `trim` drops from each what is not worth its memory.
  Cache(Resource resource, Objects& objects, std::string query = "", void (*trim)(Json&) = nullptr);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  /// Takes the changes that have come, and starts over if the watch has ended. Throws Error if the
  /// API server cannot be reached.
  void catch_up(Client& client);
  /// Takes the reply to a write, which is newer than what the watch may still bring.
  void take(Json object);

  /// Readable when there are changes.
  int descriptor() const;

 private:
  void start_over(Client& client);
  /// False if the watch has ended.
  bool take_changes();

  Resource resource_;
  Objects& objects_;
  std::string query_;
  void (*trim_)(Json&);
  std::unique_ptr<Connection> watch_;
};

}  // namespace xpk::agent
