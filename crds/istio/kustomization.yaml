# These are apart from the others, so that an Evenkeel which doesn't serve them leaves the Sail operator's alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- istios.sailoperator.io.yaml
- istiorevisions.sailoperator.io.yaml
- istiorevisiontags.sailoperator.io.yaml
- ztunnels.sailoperator.io.yaml
