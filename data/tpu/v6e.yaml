accelerator: tpu-v6e-slice
pathways_name: tpuv6e
cores_per_chip: 1
machine_types: {1: ct6e-standard-1t, 4: ct6e-standard-4t}
network_profile: true
topologies: [1x1, 2x2, 2x4, 4x4, 4x8, 8x8, 8x16, 16x16]
sub_slices: [16x16, 8x16, 8x8, 4x8, 4x4, 2x4]
