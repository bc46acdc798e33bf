# The networks of a blueprint that says `networks: rdma_networks`.
modules:
  - id: <cluster>-net-0
    source: modules/network/vpc
    settings:
      network_name: <cluster>-net-0
      mtu: 8896
      subnetworks:
        - {subnet_name: <cluster>-sub-0, subnet_region: <region>, subnet_ip: 192.168.0.0/18}
      secondary_ranges_list:
        - subnetwork_name: <cluster>-sub-0
          ranges:
            - {range_name: pods, ip_cidr_range: 10.4.0.0/14}
            - {range_name: services, ip_cidr_range: 10.0.32.0/20}
      firewall_rules:
        - name: <cluster>-internal-0
          ranges: [192.168.0.0/16]
          allow: &everything
            - {protocol: tcp, ports: [0-65535]}
            - {protocol: udp, ports: [0-65535]}
            - {protocol: icmp}
  - id: <cluster>-net-1
    source: modules/network/vpc
    settings:
      network_name: <cluster>-net-1
      mtu: 8896
      subnetworks:
        - {subnet_name: <cluster>-sub-1, subnet_region: <region>, subnet_ip: 192.168.64.0/18}
      firewall_rules:
        - {name: <cluster>-internal-1, ranges: [192.168.0.0/16], allow: *everything}
  - id: <cluster>-rdma-net
    source: modules/network/gpu-rdma-vpc
    settings:
      network_name: <cluster>-rdma-net
      mtu: 8896
      network_profile: https://www.googleapis.com/compute/beta/projects/<project>/global/networkProfiles/<zone>-vpc-roce
      network_routing_mode: REGIONAL
      subnetworks_template: {name_prefix: <cluster>-rdma-sub, count: 8, ip_range: 192.168.128.0/18, region: <region>}
# For the cluster and the pool. The variable's type has no optional fields.
additional_networks: >-
  $(concat([{network=<cluster>-net-1.network_name, subnetwork=<cluster>-net-1.subnetwork_name,
  subnetwork_project=vars.project_id, nic_type="GVNIC", network_ip=null, stack_type=null, queue_count=null,
  access_config=[{nat_ip=null, network_tier=null}], ipv6_access_config=[], alias_ip_range=[]}],
  <cluster>-rdma-net.subnetwork_interfaces_gke))
