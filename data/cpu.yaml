# A CPU slice is a node pool of one machine type. Its name is TYPE-VMS.
- {type: m1-megamem-96, vcpus: 96, vms: [1]}
- {type: n2-standard-4, vcpus: 4, vms: [1, 2, 4, 8, 16, 32, 64, 128, 256]}
- {type: n2-standard-32, vcpus: 32, vms: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048]}
- {type: n2-standard-64, vcpus: 64, vms: [1]}
