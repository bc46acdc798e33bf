#pragma once

#include <array>

#include "xpk/kube/kubectl.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::storage {

/// A kind of storage that GKE can mount.
struct Type {
  std::string_view name;    ///< As --type and the records spell it.
  std::string_view driver;  ///< Its CSI driver.
  std::string_view addon;   ///< The add-on that installs the driver.

  friend bool operator==(const Type&, const Type&) = default;
};

inline constexpr Type fuse = {"gcsfuse", "gcsfuse.csi.storage.gke.io", "GcsFuseCsiDriver"};
inline constexpr Type filestore = {"gcpfilestore", "filestore.csi.storage.gke.io",
                                   "GcpFilestoreCsiDriver"};
inline constexpr Type parallelstore = {"parallelstore", "parallelstore.csi.storage.gke.io",
                                       "ParallelstoreCsiDriver"};
inline constexpr Type disk = {"pd", "pd.csi.storage.gke.io", "GcePersistentDiskCsiDriver"};
inline constexpr Type lustre = {"lustre", "lustre.csi.storage.gke.io", "LustreCsiDriver"};
inline constexpr std::array types = {fuse, filestore, parallelstore, disk, lustre};

/// A Storage object: a volume and its claim, and how workloads mount them. Upstream reads and
/// writes the same objects, so the fields are fixed. It would mount them in every workload, so a
/// team's records are ConfigMaps in its namespace, with the same fields.
struct Record {
  std::string name;
  std::string type{};
  bool auto_mount = false;
  std::string mount_point{};
  bool readonly = false;
  std::string manifest{};  ///< A path on its creator's machine. It is only shown.
  std::string volume{};
  std::string claim{};
  std::string space = kube::default_namespace;  ///< That of its claim.

  /// One whose volume and claim have the usual names.
  static Record named(const std::string& name, const std::string& space);

  static Record parse(const Json& object);
  /// What a dry run takes the storage of that name to be.
  static Record assumed(const std::string& name,
                        const std::string& space = kube::default_namespace);
  Json object(const std::string& cluster) const;

  /// Tells it from the storage of other teams, in the names of objects that have no namespace.
  std::string full_name() const {
    return space == kube::default_namespace ? name : space + "." + name;
  }
};

/// As `storage list` prints it.
Json json_of(const Record& record);

inline constexpr auto records_resource = "storages.xpk.x-k8s.io";
/// What the names of a team's records start with.
inline constexpr std::string_view config_map_prefix = "xpk-storage-";

/// Does not answer if the cluster lacks the CRD, and so has no storage. An empty `space` reads the
/// records of all teams.
plan::Step get_records(const kube::Context& context,
                       const std::string& space = kube::default_namespace);
std::vector<Record> records_of(const plan::Outcome& reply);
/// Null if there is none of that name.
const Record* find_record(std::span<const Record> records, std::string_view name);
/// It lists the `known` ones.
Error no_such_storage(std::span<const Record> known, const std::string& name,
                      const std::string& cluster);

/// Kinds and names, for `kube::get_objects` and `kube::find_object`.
Json volume_identity(const std::string& name);
Json claim_identity(const std::string& name, const std::string& space);

/// The type whose driver serves a PersistentVolume, or null.
const Type* type_of(const Json& volume);
/// Empty unless the PersistentVolume is one bucket.
std::string bucket_of(const Json& volume);

}  // namespace xpk::storage
