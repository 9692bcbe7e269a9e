# Evenkeel with the rights to install any chart anywhere. istio/, istio-cni/ and namespaces/ give it less.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- base
- any-chart.yaml
