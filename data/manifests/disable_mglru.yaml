# On A3 Ultra nodes, switches off the kernel's multi-generation LRU and its logging of stray packets
# on the RDMA interfaces.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: disable-mglru, namespace: kube-system}
spec:
  selector:
    matchLabels: &labels {app: disable-mglru}
  template:
    metadata: {labels: *labels}
    spec:
      hostNetwork: true
      nodeSelector: {cloud.google.com/gke-accelerator: nvidia-h200-141gb}
      tolerations: [{operator: Exists}]
      terminationGracePeriodSeconds: 0
      volumes:
        - {name: lru-gen, hostPath: {path: /sys/kernel/mm/lru_gen}}
      containers:
        - name: tune
          image: busybox:1.36
          securityContext: {privileged: true}
          volumeMounts: [{name: lru-gen, mountPath: /lru_gen}]
          command:
            - sh
            - -c
            - |
              echo n >/lru_gen/enabled
              for setting in /proc/sys/net/ipv4/conf/gpu?rdma0/log_martians; do echo 0 >"$setting"; done
              exec sleep 2147483647
