accelerator: tpu7
pathways_name: tpu7
cores_per_chip: 2
machine_types: {1: tpu7-standard-1t, 4: tpu7-standard-4t}
workload_policy: true
containers_per_vm: 2
topologies: [1x1x1, 2x2x1, 2x2x2, 2x2x4, 2x4x4, 4x4x4, 4x4x8, 4x4x12, 4x4x16, 4x8x8]
preferred: [4x8x8]

# No figures are public. The geometry is assumed to be that of tpu7x.
chip:
  devices: 2
  embedding_feature: V2
wrap_around: {multiple_of: 4, all_or_none: true}
jax_orders:
  - {topologies: [2x2x1, 2x2x2, 2x2x4], ids: [0, 1, 2, 3, 6, 7, 4, 5]}
unverified: [device_coordinates, embedding_feature, mesh_shape, wrap_around]
