# Runs Evenkeel in place of helm-controller. Copy this folder into a flux-system folder, and list it under `components`.
#
# It patches helm-controller's own Deployment, and those of its shards. The arguments stay as they are, and with them any lockdown
# for tenants. So do the account, the labels, the ports and the network policies that Flux's tools expect.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
- {name: evenkeel, newName: registry.example.com/evenkeel, newTag: 0.1.0}
patches:
- target: {kind: Deployment, name: 'helm-controller(-.+)?'}
  patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: helm-controller}
    spec:
      template:
        spec:
          containers:
          - name: manager
            image: evenkeel
            command: [/usr/local/bin/evenkeel, helm-controller]
            # One render may take 512 MiB before it is refused.
            resources:
              limits: {memory: 2Gi}
