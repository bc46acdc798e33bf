# What a pod needs for GPUDirect RDMA. See tcpx.yaml.
container:
  env:
    - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
  volumeMounts:
    - {name: library-dir-host, mountPath: /usr/local/nvidia}
    - {name: gib, mountPath: /usr/local/gib}
    - {name: dshm, mountPath: /dev/shm}
pod:
  spec:
    volumes:
      - {name: library-dir-host, hostPath: {path: /home/kubernetes/bin/nvidia}}
      - {name: gib, hostPath: {path: /home/kubernetes/bin/gib}}
      - {name: dshm, emptyDir: {medium: Memory}}
