# Part 2: Nodes and their Leases, for pods on silent nodes and for cached images.
#   kubectl apply -f deploy/rbac/nodes.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollplan-nodes
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollplan-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rollplan-nodes}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: rollplan}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollplan-leases
  namespace: kube-node-lease
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollplan-leases
  namespace: kube-node-lease
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollplan-leases}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: rollplan}
