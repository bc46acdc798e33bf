accelerator: tpu-v4-podslice
pathways_name: tpuv4
cores_per_chip: 2
machine_types: {4: ct4p-hightpu-4t}
topologies: [2x2x1, 2x2x2, 2x2x4, 2x4x4]
cubes: {edge: 4, most: 64, longest_axis: 256, any_axis_order: true}
preferred: [4x8x8, 8x8x8, 8x8x12, 8x8x16, 8x16x16]
