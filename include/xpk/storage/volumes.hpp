#pragma once

#include "xpk/base/files.hpp"
#include "xpk/gcloud/filestore.hpp"
#include "xpk/storage/spec.hpp"

/// The Kubernetes objects behind a Storage object: made by xpk, or read from a manifest.
namespace xpk::storage {

/// The PersistentVolume and its claim.
std::vector<Json> bucket_objects(const Spec& spec);
/// The StorageClass, the PersistentVolume and its claim. `network` is the cluster's.
std::vector<Json> filestore_objects(const Spec& spec, const gcloud::Filestore& instance,
                                    const std::string& network);

/// That of the StorageClass which a Filestore storage has.
Json class_identity(const Record& record);
/// Whether a PersistentVolume is a share of the instance, in upstream's spelling or the driver's.
bool lies_in(const Json& volume, const gcloud::Filestore& instance);

/// A PersistentVolume, a claim or a StorageClass.
bool is_volume_kind(const Json& object);
/// Gives `spec` the file's objects, and the names of the last volume and claim among them.
void read_manifest(Problems& problems, const Path& file, Spec& spec);

}  // namespace xpk::storage
