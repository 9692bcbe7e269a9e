# What every size of install shares. By itself it has no right to install a chart.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../crds
- namespace.yaml
- rbac.yaml
- bindings.yaml
- operator.yaml
images:
# No image is published. Build one with deploy/image/build, and name it here.
- name: evenkeel
  newName: evenkeel
  newTag: 0.1.0
