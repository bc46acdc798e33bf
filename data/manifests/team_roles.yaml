# The two roles of a team's members.

# Bound in the team's namespace alone.
member:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: xpk-member, labels: {xpk.google.com/team: ""}}
  rules:
    - apiGroups: [jobset.x-k8s.io]
      resources: [jobsets]
      verbs: [create, get, list, watch, patch, delete]
    - apiGroups: [batch]
      resources: [jobs]
      verbs: [create, get, list, watch, patch, delete, deletecollection]
    - apiGroups: [kueue.x-k8s.io]
      resources: [workloads]
      verbs: [get, list, watch, patch, delete]
    - apiGroups: [kueue.x-k8s.io]
      resources: [localqueues]
      verbs: [get, list]
    - apiGroups: [visibility.kueue.x-k8s.io]
      resources: [localqueues/pendingworkloads]
      verbs: [get]
    - apiGroups: [""]
      resources: [configmaps, services]
      verbs: [create, get, list, patch, delete]
    - apiGroups: [""]
      resources: [pods]
      verbs: [create, get, list, watch, delete]
    - apiGroups: [""]
      resources: [pods/exec, pods/portforward]
      verbs: [create, get]
    - apiGroups: [""]
      resources: [secrets]
      verbs: [create, get, delete]
    - apiGroups: [""]
      resources: [events, persistentvolumeclaims, pods/log, serviceaccounts]
      verbs: [get, list]
    - apiGroups: [rbac.authorization.k8s.io]
      resources: [roles, rolebindings]
      verbs: [get]

# Bound in the whole cluster. None of this tells of a workload. xpk adds the rule for its records.
reader:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: xpk-reader, labels: {xpk.google.com/team: ""}}
  rules:
    - apiGroups: [kueue.x-k8s.io]
      resources: [clusterqueues, resourceflavors, topologies]
      verbs: [get, list, watch]
    - apiGroups: [""]
      resources: [nodes]
      verbs: [list, watch]
    - apiGroups: [""]
      resources: [persistentvolumes]
      verbs: [get]
    - apiGroups: [networking.gke.io]
      resources: [gkenetworkparamsets]
      verbs: [list]
