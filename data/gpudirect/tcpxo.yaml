# What a pod needs for GPUDirect-TCPXO. See tcpx.yaml.
container:
  env:
    - &library_path {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
    - {name: NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY, value: /dev/aperture_devices}
  volumeMounts:
    - &libraries {name: libraries, mountPath: /usr/local/nvidia}
    - {name: aperture-devices, mountPath: /dev/aperture_devices}
    - {name: dshm, mountPath: /dev/shm}
pod:
  metadata:
    annotations:
      devices.gke.io/container.tcpxo-daemon: |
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
        - path: /dev/dmabuf_import_helper
  spec:
    volumes:
      - {name: libraries, hostPath: {path: /home/kubernetes/bin/nvidia}}
      - {name: aperture-devices, hostPath: {path: /dev/aperture_devices}}
      - {name: sys, hostPath: {path: /sys}}
      - {name: proc-sys, hostPath: {path: /proc/sys}}
      - {name: dshm, emptyDir: {medium: Memory, sizeLimit: 128Gi}}
    initContainers:
      - name: tcpxo-daemon
        image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21
        imagePullPolicy: Always
        restartPolicy: Always
        command:
          - /bin/sh
          - -c
          - chmod +x "$0" && exec "$0" "$@"
          - /fts/entrypoint_rxdm_container.sh
        args: [--num_hops=2, --num_nics=8]
        securityContext: {capabilities: {add: [NET_ADMIN, NET_BIND_SERVICE]}}
        env: [*library_path]
        volumeMounts:
          - *libraries
          - {name: sys, mountPath: /hostsysfs}
          - {name: proc-sys, mountPath: /hostprocsysfs}
