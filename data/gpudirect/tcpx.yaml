# What a pod needs for GPUDirect-TCPX. `pod` is merged into its template, and `container` into each
# container that uses the GPUs.
container:
  env:
    - &library_path {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
  volumeMounts:
    - &libraries {name: libraries, mountPath: /usr/local/nvidia/lib64}
    - {name: tcpx-socket, mountPath: /tmp}
    - {name: dshm, mountPath: /dev/shm}
pod:
  metadata:
    annotations:
      devices.gke.io/container.tcpx-daemon: |
        - path: /dev/nvidia0
        - path: /dev/nvidia1
        - path: /dev/nvidia2
        - path: /dev/nvidia3
        - path: /dev/nvidia4
        - path: /dev/nvidia5
        - path: /dev/nvidia6
        - path: /dev/nvidia7
        - path: /dev/nvidiactl
        - path: /dev/nvidia-uvm
  spec:
    volumes:
      - {name: libraries, hostPath: {path: /home/kubernetes/bin/nvidia/lib64}}
      - {name: tcpx-socket, hostPath: {path: /run/tcpx}}
      - {name: sys, hostPath: {path: /sys}}
      - {name: proc-sys, hostPath: {path: /proc/sys}}
      - {name: dshm, emptyDir: {medium: Memory, sizeLimit: 128Gi}}
    initContainers:
      - name: tcpx-daemon
        # Each version goes with one of the installer, which pins.yaml names.
        image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/tcpgpudmarxd-dev:v2.0.12
        imagePullPolicy: Always
        restartPolicy: Always
        # The daemon expects the quotes in its last argument.
        command: [/tcpgpudmarxd/build/app/tcpgpudmarxd, --gpu_nic_preset, a3vm, --gpu_shmem_type, fd,
                  --uds_path, /run/tcpx, --setup_param, '"--verbose 128 2 0 "']
        securityContext: {capabilities: {add: [NET_ADMIN]}}
        env: [*library_path]
        volumeMounts:
          - *libraries
          - {name: tcpx-socket, mountPath: /run/tcpx}
          - {name: sys, mountPath: /hostsysfs}
          - {name: proc-sys, mountPath: /hostprocsysfs}
