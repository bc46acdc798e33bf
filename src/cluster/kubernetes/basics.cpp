#include "xpk/cluster/kubernetes/basics.hpp"

#include "xpk/base/data.hpp"

namespace xpk::cluster {

std::vector<Json> basic_objects() {
  std::vector<Json> objects = data::json("manifests/priorities.yaml");
  objects.push_back(data::json("manifests/storage_crd.yaml"));
  return objects;
}

plan::StepIds add_basics(Draft& draft, plan::StepIds after) {
  return draft.supply("Add the priority classes and the Storage CRD", basic_objects(),
                      std::move(after));
}

}  // namespace xpk::cluster
