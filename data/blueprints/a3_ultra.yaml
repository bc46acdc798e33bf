# The modules of an A3 Ultra cluster. See a3_mega.yaml.
networks: rdma_networks
modules:
  - id: <cluster>-a3-ultragpu-cluster
    source: modules/scheduler/gke-cluster
    use: [<cluster>-net-0]
    settings:
      enable_dcgm_monitoring: true
      k8s_network_names: {gvnic_prefix: <cluster>-sub-, gvnic_start_index: 1,
                          rdma_prefix: <cluster>-rdma-sub-, rdma_start_index: 0}
  - id: <cluster>-a3u-pool
    source: modules/compute/gke-node-pool
    use: [<cluster>-a3-ultragpu-cluster]
  - id: workload-manager-install
    source: modules/management/kubectl-apply
    use: [<cluster>-a3-ultragpu-cluster]
  - id: workload_configmap
    source: modules/management/kubectl-apply
    use: [<cluster>-a3-ultragpu-cluster]
applies_installers: true
manifests: [disable_mglru]
