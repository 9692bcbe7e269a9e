# Runs Evenkeel in place of helm-controller. Copy this folder into a flux-system folder, and list it under `components`.
#
# It patches helm-controller's own Deployment. So Evenkeel has the account, the labels and the network policies that
# Flux's tools expect, and your own patches for helm-controller, such as a lockdown for tenants, go on applying.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
- {name: evenkeel, newName: registry.example.com/evenkeel, newTag: 0.1.0}
patches:
- target: {kind: Deployment, name: helm-controller}
  patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: helm-controller}
    spec:
      template:
        spec:
          # Each Service would add variables, which is where the operator looks for its flags.
          enableServiceLinks: false
          containers:
          - name: manager
            image: evenkeel
            args:
            - run
            - --kinds=helmrelease
            - --namespace=$(RUNTIME_NAMESPACE)
            - --flux-namespace=$(RUNTIME_NAMESPACE)
            # As under helm-controller, a HelmRelease without an account has the controller's own rights.
            - --trusted-namespaces=*
            - --events-addr=http://notification-controller.$(RUNTIME_NAMESPACE).svc.cluster.local./
            # If Flux was bootstrapped with --watch-all-namespaces=false:
            # - --watch-namespaces=$(RUNTIME_NAMESPACE)
            - --http-addr=:8080
            - --log-format=json
            env:
            - {name: GOMEMLIMIT, $patch: delete}
            ports:
            - {containerPort: 9440, protocol: TCP, $patch: delete}
            livenessProbe:
              httpGet: {port: http-prom}
              timeoutSeconds: 5
            readinessProbe:
              httpGet: {port: http-prom}
              timeoutSeconds: 5
            # One render may take 512 MiB before it is refused.
            resources:
              limits: {memory: 2Gi}
