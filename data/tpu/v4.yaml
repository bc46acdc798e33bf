accelerator: tpu-v4-podslice
pathways_name: tpuv4
cores_per_chip: 2
machine_types: {4: ct4p-hightpu-4t}
topologies: [2x2x1, 2x2x2, 2x2x4, 2x4x4]
cubes: {edge: 4, most: 64, longest_axis: 256, any_axis_order: true}
preferred: [4x8x8, 8x8x8, 8x8x12, 8x8x16, 8x16x16]

chip:
  devices: 1
  hbm_gib: 32
  bf16_tflops: 275
  ici_gb_per_second: 540
  embedding_feature: V1
wrap_around: {multiple_of: 4, all_or_none: true}
unverified: [embedding_feature, ici_gb_per_second, sparse_cores]
