# The releases and images that xpk installs.
jobset:
  version: v0.10.1
  url: https://github.com/kubernetes-sigs/jobset/releases/download/v0.10.1/manifests.yaml
kueue:
  version: v0.17.1
  url: https://github.com/kubernetes-sigs/kueue/releases/download/v0.17.1/manifests.yaml
  # Older releases store objects in API versions that this one cannot read.
  upgrades_from: v0.15.0
  # From this release on, a flavor takes a job that selects a label which only other flavors have. The
  # cluster's own flavor would then take the jobs of an added pool of the same hardware.
  mixes_alike_pools_from: v0.17.6
  # The CRDs of those releases, in the order of their removal: users before what they use.
  kinds:
    - [workloads]
    - [localqueues]
    - [clusterqueues]
    - [resourceflavors, admissionchecks, cohorts]
    - [topologies, provisioningrequestconfigs, workloadpriorityclasses, multikueueclusters, multikueueconfigs]
stacktrace_sidecar_image: busybox:1.28
# For data/scripts/gate.py, which needs only Python.
gate_image: python:3.12-alpine
# The DaemonSets that GPU families name as their installers. Each is made in kube-system under `name`.
gpu_installers:
  nccl-tcpx-installer:
    name: nccl-tcpx-installer
    url: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/204a57cb807ec5f440811607cead422e3c65d987/gpudirect-tcpx/nccl-tcpx-installer.yaml
  nccl-tcpxo-installer:
    name: nccl-tcpxo-installer
    url: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/a32cd5152c6ac430ed0651199484853baa14f2d0/gpudirect-tcpxo/nccl-tcpxo-installer.yaml
  nccl-rdma-installer:
    name: nccl-rdma-installer
    url: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/a32cd5152c6ac430ed0651199484853baa14f2d0/gpudirect-rdma/nccl-rdma-installer.yaml
  nccl-rdma-installer-a4x:
    name: nccl-rdma-installer
    url: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/204a57cb807ec5f440811607cead422e3c65d987/gpudirect-rdma/nccl-rdma-installer-a4x.yaml
  device-injector:
    name: device-injector
    url: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/204a57cb807ec5f440811607cead422e3c65d987/nri_device_injector/nri-device-injector.yaml
pathways:
  server_image: us-docker.pkg.dev/cloud-tpu-v2-images/pathways/server:latest
  proxy_image: us-docker.pkg.dev/cloud-tpu-v2-images/pathways/proxy_server:latest
diagnostics:
  # From this version on, GKE runs them. Before it, xpk installs the packages, in this order.
  managed_from: 1.35.0-gke.3065000
  version: v0.5.0
  repository: {project: ai-on-gke, location: us, name: mldiagnostics-webhook-and-operator-yaml}
  packages: [mldiagnostics-injection-webhook, mldiagnostics-connection-operator]
  cert_manager:
    version: v1.13.0
    url: https://github.com/cert-manager/cert-manager/releases/download/v1.13.0/cert-manager.yaml
toolkit:
  modules: github.com/GoogleCloudPlatform/cluster-toolkit
  version: v1.94.0
