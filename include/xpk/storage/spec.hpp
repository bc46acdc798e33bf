#pragma once

#include <optional>

#include "xpk/storage/record.hpp"

/// What `storage attach` and `storage create` are asked for.
namespace xpk::storage {

/// An empty value counts as not given.
struct Options {
  bool creates = false;  ///< Whether the command is `storage create`.
  std::string name{};
  std::string space = kube::default_namespace;
  std::string type{};
  std::string mount_point{};
  std::string readonly{};
  std::string auto_mount{};
  std::string manifest{};
  std::string size{};
  std::optional<std::string> mount_options{};  ///< An empty one clears the default.

  std::string bucket{};
  bool prefetches = true;

  std::string instance{};
  std::string share{};
  std::string access_mode{};
  std::string tier = "REGIONAL";

  bool legacy_lustre_port = false;
};

struct Tier {
  std::string_view name;
  bool is_zonal;
  std::int64_t least_gibibytes;
};

inline constexpr auto tiers = std::to_array<Tier>({{"BASIC_HDD", true, 1024},
                                                   {"BASIC_SSD", true, 2560},
                                                   {"ZONAL", true, 100},
                                                   {"REGIONAL", false, 100},
                                                   {"ENTERPRISE", false, 1024}});

struct Spec {
  Record record;
  Type type = fuse;
  std::vector<Json> manifest{};  ///< The user's objects. Empty if xpk makes them.
  std::int64_t gibibytes = 0;
  Strings mount_options{};

  std::string bucket{};
  bool prefetches = true;

  std::string instance{};
  std::string share{};  ///< Empty for the one that the instance has.
  std::string access_mode = "ReadWriteMany";
  std::optional<Tier> tier{};  ///< Only if the instance is to be created.

  bool legacy_lustre_port = false;
};

/// What --type takes.
Strings type_names(bool to_create);

/// The name of a Storage object, without the space around it.
std::string check_storage_name(Problems& problems, std::string_view text);
/// The same for a Filestore instance.
std::string check_instance_name(Problems& problems, std::string_view text);

/// Checks the options and reads the manifest. The result is of use only if no problem was added.
/// A missing manifest is a failure and no usage error, as upstream has it, so if that is the only
/// problem it is thrown.
Spec make_spec(Problems& problems, const Options& options);

}  // namespace xpk::storage
