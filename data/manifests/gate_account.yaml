# What the gates of a namespace act as: see data/scripts/gate.py.
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: xpk-gate}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: xpk-gate}
  rules:
    - apiGroups: [kueue.x-k8s.io]
      resources: [workloads]
      verbs: [list, watch, patch]
    - apiGroups: [jobset.x-k8s.io]
      resources: [jobsets, jobsets/status]
      verbs: [get, list, patch]
    - apiGroups: [batch]
      resources: [jobs, jobs/status]
      verbs: [get, list, patch]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: xpk-gate}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: xpk-gate}
  subjects:
    - {kind: ServiceAccount, name: xpk-gate}
