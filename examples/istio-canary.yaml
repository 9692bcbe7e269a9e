# A sidecar mesh whose upgrades are canaries: each version gets a revision, and the tag follows the newest.
apiVersion: v1
kind: Namespace
metadata: {name: istio-system}
---
apiVersion: sailoperator.io/v1
kind: Istio
metadata: {name: mesh}
spec:
  version: v1.29.2
  updateStrategy: {type: RevisionBased}
---
apiVersion: sailoperator.io/v1
kind: IstioRevisionTag
metadata: {name: default}
spec:
  targetRef: {kind: Istio, name: mesh}
