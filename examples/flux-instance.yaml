# Runs Evenkeel in place of helm-controller where the Flux Operator installs Flux. Add the patch to your own FluxInstance, after
# any others, and put your image's name into it.
apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata:
  name: flux
  namespace: flux-system
spec:
  distribution: {version: 2.x, registry: ghcr.io/fluxcd}
  kustomize:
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
                image: registry.example.com/evenkeel:0.1.0
                command: [/usr/local/bin/evenkeel, helm-controller]
                resources:
                  limits: {memory: 2Gi}
