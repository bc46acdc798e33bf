# The modules of an A3 Mega cluster. Their ids key Terraform's state, so they must never change.
# xpk fills in <cluster>, <project>, <region> and <zone>, and adds the settings that flags decide.
modules:
  - id: network1
    source: modules/network/vpc
    settings:
      subnetwork_name: <cluster>-xpk-gke-a3-megagpu-subnet
      secondary_ranges_list:
        - subnetwork_name: <cluster>-xpk-gke-a3-megagpu-subnet
          ranges:
            - {range_name: pods, ip_cidr_range: 10.4.0.0/14}
            - {range_name: services, ip_cidr_range: 10.0.32.0/20}
  - id: gpunets
    source: modules/network/multivpc
    settings:
      network_name_prefix: <cluster>-gpunet
      network_count: 8
      global_ip_address_range: 192.168.0.0/16
      subnetwork_cidr_suffix: 24
      mtu: 8896
  - id: gke_cluster
    source: modules/scheduler/gke-cluster
    use: [network1, gpunets]
    settings:
      enable_filestore_csi: true
      k8s_network_names: {gvnic_prefix: <cluster>-gpunet-, gvnic_postfix: -subnet, gvnic_start_index: 0}
  # This module installs NCCL's plug-in and the device injector.
  - id: a3_megagpu_pool_0
    source: modules/compute/gke-node-pool
    use: [gke_cluster, gpunets]
    settings:
      name: <cluster>-a3-megagpu-pool-0
      run_workload_script: false
  - id: workload_component_install
    source: modules/management/kubectl-apply
    use: [gke_cluster]
  - id: workload_configmap
    source: modules/management/kubectl-apply
    use: [gke_cluster]
# For any capacity but Spot, unless a reservation has another.
maintenance_interval: PERIODIC
# Places on-demand nodes.
placement:
  id: group_placement_0
  source: modules/compute/resource-policy
  settings: {name: <cluster>-gp-np-0, group_placement_max_distance: 2}
