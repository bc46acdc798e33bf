# The releases and images that xpk installs.
jobset:
  version: v0.10.1
  url: https://github.com/kubernetes-sigs/jobset/releases/download/v0.10.1/manifests.yaml
kueue:
  version: v0.17.1
  url: https://github.com/kubernetes-sigs/kueue/releases/download/v0.17.1/manifests.yaml
  # Older releases store objects in API versions that this one cannot read.
  upgrades_from: v0.15.0
  # The CRDs of those releases, in the order of their removal: users before what they use.
  kinds:
    - [workloads]
    - [localqueues]
    - [clusterqueues]
    - [resourceflavors, admissionchecks, cohorts]
    - [topologies, provisioningrequestconfigs, workloadpriorityclasses, multikueueclusters, multikueueconfigs]
stacktrace_sidecar_image: busybox:1.28
