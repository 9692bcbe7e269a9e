apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 1
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:kubeConfig":{"f:secretRef":{"f:name":{}}},"f:targetNamespace":{}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:37:32Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:32Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:32Z
  name: web
  namespace: remote
  uid: 15689a48-6647-4f76-b0b1-c79882d30dba
spec:
  adoptionPolicy: Never
  chart:
    name: app
  crds: Update
  createNamespace: false
  deletionPolicy: Uninstall
  drift:
    mode: Repair
  historyLimit: 10
  kubeConfig:
    secretRef:
      name: edge
  onFailure: Retry
  onImmutable: Fail
  suspend: false
  targetNamespace: remote-target
  timeout: 5m
status:
  chartVersion: 1.0.0
  conditions:
  - lastTransitionTime: 2026-12-31T09:37:32Z
    message: revision 1 is applied
    observedGeneration: 1
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:37:32Z
    message: all workloads have rolled out
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-31T09:37:32Z
    generation: 1
    manifestHash: sha256:78df317fadb6eeaeab2b81e0fcc9c26d16addae442b1a3b74a630157e593b760
    reason: Installed
    revision: 1
    status: deployed
    summary: Secret/web added, ConfigMap/web added, Deployment/web added
  manifestHash: sha256:78df317fadb6eeaeab2b81e0fcc9c26d16addae442b1a3b74a630157e593b760
  observedGeneration: 1
  revision: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xYX3PbOA7/Kjt8di1RlKg/b1mnO+1Nt83Z3d7M7vQBIkGbF5nUUZTTXCbf/YaSFduJnebm7k0EfgBBEAABPRBl3RY8qeiM2DuDjlQPZO1s35KK4A7NLWIzl7gjM3KrjSQVWWzA+SU2CB2SGTGwxa4FgaQiDrfWT0RSkTusyeOMdBtwQTLowHtSkYQq5EoJUaZJgRJrzFiRFYLHMeeYF1RKTrNUJiKvY2CY0iRNEsxRiTzhcdgBjXcaO1L99UAc7nSnrRlO4RC68Ek+ms5D06AkMwLC62MimZE1GnQwkumMbMFohZ3/AN2GVMHkJONVXkjFaK5A1hwREOqkLijGwXSRcEk5SAmYpklNgdV5CpzFNMsxK1md85gEe4R18lqvsfOkIrkEnqYgUlkmMReFyCFTDJBlUjGFHEWalSlIwTgIzBORY5xj0JzGNeaKzIgIF/AN3XhkQufxPGwUbpEkccLf0eQdo1/jsmJ5xZJ5WpRxRmnB/yQz0vXbLbhwCSsUDn10h/UvICXK2S8La5Re/w7tMfEa28beb9EcQYOeIC2Cns/Wb7RZB8Nse/9Fkcr0TRN2EgIxoCvvepyR3rTO7tCQSkHT4eP3GdGm7X0XYq5rUZCKKCjrmqIq0qzMoYSSMZkwWWcqiQXGDAsJLJU0llIlrBYJS6WMU8XjlCId3ONQDiYH1ySALBE1RREnMqYogWUFrWmSC6oQWR1LkbEsT1DyGlTCyjyhEDNZJEgTTmZkB00fwoykKWVcAcuymvG8AEpTDpJylWPB0xLLVNWpEiG08xwLRmMR81hxKgCUKmC6uENwSQTOg/Eyrhkrw45JnqGMUdIijiXNKU2wLOuMFZRyCYnMAdOSBXNZnIXUarUZvIfBzUTWZQ48Y1yVNZaUi4QiMJ4iUsYTropYKV4kPANIy1KGQzAsJS9pQlWahSgSjRW3lwKJF5QXNC9DIG1xa0n18Dg7TT/d/dGuHUjc3/JQVr7U/0Qx3PPjjDTW3vbtfnHb13gI5R2ds3TOQjC3ek8OKU5AbnUXVg7XuvNj3s5vi26ubbSjQeB1RPR778Frs/4H1htrb8dQ7/cF4Ofi36DRclBwNSFvbKPF/f8i+6s2csyct6u4ZH+r8YdHM3js1DHnOdGi77zdLrGzvRN4jUobfVB22c+XeNHVzccVup0WoTxD23aTwPAVLazxzjYNuuUULwfmNeDWmhX6Y9pT4TkiLrFttIBT5EpAc7RptPLgUfXNHtX7DRqvxZnDXGBFK2zUqh+iNliLd6+Bv9pbNCcw6/S/z+92hhN9sgKa/W5XQmDX/UzZsX3/vcSyb/ANApfU205Ao8366VBHhOhDUGWNh+bGyqs9D91zYPKC8IpkDV5sxt2mz2jhrPmbrY9J41Kg81qFS8LTPDjPiBYH8kqvjTbrJf6rD291eM+sk9q8vMnzjOjTviWSuhN2h+7+ROgMNXpvZGu18atmTJvQcflTu5+ToveBQGZENfZOjEk1h1Z36HboTkR/goh+a+zdSmxwC28A3zhtnfb3n3CHzfPyY9DfWXerzfrEgHPk6OPNlZQOu+4iwKzfwF40cBnzeSQ+leizoH21Wny8XgaIlXhq/AkhWvbG6y1O27aD6hH59B3dWHmtO9e3wS+/9nI9VCBXg5hfrguvsaNF03ce3dIOFe6t0MPL8qrEW7Q+U7d/L04P8IIYXePg2r2zzgCmh2fRgN6+AfIVt20Dw3DxCnTKo05sUPahtJwYeo78FNiTsZ23DtanJ3xBixarj9dO74YCdZb72Uq8xFuNxAW0ILS/PwubMJesir7Zpt/ilfcgNvtX8hWQ03Xv8SlrhlPtaHS42eGJ3rbWoPHhAe1HWPQ0FIzLqWLtuVMxGj71OGUNq096q/0SzDo4IWTk05g4Lkfv7L9unP1x/2VImr3em9D8dR6NH09wnjoFz5h5Tx+jT071Wfn+B4rntBvr/G/W3YGTL1gvbbLyKAoPzUiAHLqbiTUG5N9760N1PepShsoTRq/pe+qZDosrIWw/+XVPe2nPvu8YX6vvQ6N91erQL3+fkc3/d44No4azY12uHojrQ7suM5UWJY3zIsYMaThD6E33FowP19C9t21zHyzsjR7n7xBy03ygQDe9w2lsbJ2t92P5SFjrHZo/2nH5GGbGoNiGGfaBHMIzGn8+vPPg1uNYSyryAZsQFnuHvwYZesejWfci9HFGhJNhIhwmut6ZcNzH/wAAAP//AwAg6+5oShEAAA==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: evenkeel
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:pin":{}},"f:metadata":{"f:labels":{".":{},"f:app.kubernetes.io/managed-by":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:32Z
  name: evenkeel.remote-pin.2b23effea63de516.remote-target.web
  namespace: remote
  uid: adc9ef3c-0176-40dd-9b4c-f0c1c3d67b07
type: evenkeel.dev/pin
