# An ambient mesh. The operator needs `--kinds istiocni,istio`, as deploy/istio gives it.
apiVersion: v1
kind: Namespace
metadata: {name: istio-system}
---
apiVersion: sailoperator.io/v1
kind: Istio
metadata: {name: default}
spec: {version: v1.30.3, namespace: istio-system, profile: ambient}
---
apiVersion: sailoperator.io/v1
kind: IstioCNI
metadata: {name: default}
spec: {version: v1.30.3, namespace: istio-system, profile: ambient}
---
apiVersion: sailoperator.io/v1
kind: ZTunnel
metadata: {name: default}
spec:
  version: v1.30.3
  namespace: istio-system
  targetRef: {kind: Istio, name: default}
