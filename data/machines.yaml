# The vCPUs and GiB of memory that a local cluster gives its virtual nodes. A general-purpose type
# that is not here is sized by its name: n2-standard-32 has 32 vCPUs, each with the memory of its class.
types:
  a2-highgpu-1g: [12, 85]
  a2-highgpu-2g: [24, 170]
  a2-highgpu-4g: [48, 340]
  a2-highgpu-8g: [96, 680]
  a3-highgpu-8g: [208, 1872]
  a3-megagpu-8g: [208, 1872]
  a3-ultragpu-8g: [224, 2952]
  a4-highgpu-8g: [224, 3968]
  a4x-highgpu-4g: [140, 884]
  a4x-highgpu-4g-nolssd: [140, 884]
  ct4p-hightpu-4t: [240, 407]
  ct5lp-hightpu-1t: [24, 48]
  ct5lp-hightpu-4t: [112, 192]
  ct5p-hightpu-4t: [208, 448]
  ct6e-standard-1t: [44, 176]
  ct6e-standard-4t: [180, 720]
  tpu7-standard-1t: [56, 240]
  tpu7-standard-4t: [224, 960]
  tpu7x-standard-1t: [56, 240]
  tpu7x-standard-4t: [224, 960]
gib_per_cpu: {highcpu: 1, standard: 4, highmem: 8, megamem: 14.9}
