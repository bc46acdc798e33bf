# CoreDNS in place of GKE's kube-dns, which does not keep up with thousands of workers.
# The Corefile and the number of replicas are filled in. The Deployment comes last: it stands for all.
account:
  apiVersion: v1
  kind: ServiceAccount
  metadata: {name: coredns, namespace: kube-system}
role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: "system:coredns"}
  rules:
    - {apiGroups: [""], resources: [endpoints, services, pods, namespaces], verbs: [list, watch]}
    - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: "system:coredns"}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:coredns"}
  subjects:
    - {kind: ServiceAccount, name: coredns, namespace: kube-system}
config:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: coredns, namespace: kube-system}
# GKE's own Service has this selector too. It is left as it is, so DNS keeps its address and both
# servers answer until the old one stops.
service:
  apiVersion: v1
  kind: Service
  metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
  spec:
    selector: {k8s-app: kube-dns}
    ports:
      - {name: dns, port: 53, protocol: UDP}
      - {name: dns-tcp, port: 53, protocol: TCP}
deployment:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: coredns
    namespace: kube-system
    labels: {k8s-app: kube-dns, app.kubernetes.io/name: coredns, app.kubernetes.io/managed-by: xpk}
  spec:
    selector:
      matchLabels: &pod_labels {k8s-app: kube-dns, app.kubernetes.io/name: coredns}
    template:
      metadata: {labels: *pod_labels}
      spec:
        serviceAccountName: coredns
        priorityClassName: system-cluster-critical
        dnsPolicy: Default
        nodeSelector: {kubernetes.io/os: linux}
        tolerations:
          - {key: CriticalAddonsOnly, operator: Exists}
        affinity:
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector: {matchLabels: *pod_labels}
        containers:
          - name: coredns
            image: coredns/coredns:1.9.4
            args: [-conf, /etc/coredns/Corefile]
            ports:
              - {name: dns, containerPort: 53, protocol: UDP}
              - {name: dns-tcp, containerPort: 53, protocol: TCP}
              - {name: metrics, containerPort: 9153, protocol: TCP}
            resources:
              requests: {cpu: 100m, memory: 70Mi}
              limits: {memory: 170Mi}
            readinessProbe:
              httpGet: {path: /ready, port: 8181}
            livenessProbe:
              httpGet: {path: /health, port: 8080}
              initialDelaySeconds: 60
              timeoutSeconds: 5
              failureThreshold: 5
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
            volumeMounts:
              - {name: config, mountPath: /etc/coredns, readOnly: true}
        volumes:
          - name: config
            configMap: {name: coredns}
