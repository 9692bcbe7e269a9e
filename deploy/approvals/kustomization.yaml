# Makes the name in evenkeel.dev/approved-by true, and keeps approvals for those who have the verb `approve` on a resource.
#
# Apply it by itself with `kubectl apply -k`, or list it under `components`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- policy.yaml
- rbac.yaml
