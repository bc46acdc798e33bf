# The vCPUs and GiB of memory that a local cluster gives its virtual nodes. A general-purpose type
# that is not here is sized by its name: n2-standard-32 has 32 vCPUs, each with the memory of its class.
types:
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
