apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 1
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:adoptionPolicy":{},"f:chart":{"f:name":{}},"f:serviceAccountName":{}}}
    manager: test
    operation: Apply
    time: 2026-12-26T09:44:15Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:15Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:15Z
  name: adopted
  namespace: shop
spec:
  adoptionPolicy: Release
  chart:
    name: plain
  crds: Update
  createNamespace: false
  deletionPolicy: Uninstall
  drift:
    mode: Repair
  historyLimit: 10
  onFailure: Retry
  onImmutable: Fail
  serviceAccountName: deployer
  suspend: false
  timeout: 5m
status:
  chartVersion: 1.0.0
  conditions:
  - lastTransitionTime: 2026-12-26T09:44:15Z
    message: revision 1 is applied
    observedGeneration: 1
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-26T09:44:15Z
    message: all workloads have rolled out
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:14Z
    generation: 1
    manifestHash: sha256:106bd9f35c401dec214fcff050bbeff594c2d940ae2f96562000ebab460bd814
    reason: Adopted
    revision: 1
    status: deployed
    summary: taken as it was
  manifestHash: sha256:106bd9f35c401dec214fcff050bbeff594c2d940ae2f96562000ebab460bd814
  observedGeneration: 1
  revision: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xYW3PbthL+Kxk8qyJAEry9qXI6cSdNfKQ0Z6adPOCykFBRAAuCcnw8/u9nQFI3W3J85vQN/PaCxWJ3sctHpKzbMo8qMkH23oBD1SNaOds1qEKwA7MBqKcSdmiCNtpIVKH5mjm/gBpYC2iCDNtC2zABqELt2jYjhCrEpG08SPQ0Qe2auSAbtMADqpBKZEpTTkmGyzJPOaelzHCCFc2KhCvKKKZFXMo0KUpCGTBKicyFKATJ87IIG4PxTkOLqj8fkYOdbrU1/TkcsDYs0Ww0YIKY8D0V/d6sHJNBfAUGHBtgMkFbZrSC1n9g7bo/CYtpVhGccVmqhIoUEwkiJqkSSmGKOQelaJmKWJYpZhCrMqNZjDEGzniaYS4LkqJgjbBO3ugVtB5ViAPhpIwZT2RRQC6KOM0EpgIXGcYswVxlwEsssiLHaczjhOQlwyAVBSIoEDRBIlzAV3DDgRGZ4ikOZwzqYxxnP5H4pzj7gssqTSuSTktKc5xinP6BJqjttlvmwhV4tgHzjrXvtH93z9pAA+FABNon69farMJmtnn4rFBluroO0kIASJCo8q6DCepM4+wODKoUq1t4+jZB2jSdb0MctQ0IVCFZFAUQLAVXILGgBeVcJTThUMo8pjnOOU9EnmCVCJYkEpKkYBkjRZxLGWe8d6KEprbBNBIzSGLBCQgcS0xAsoQWhJM4F0QBJBxLQROaxyAzzlSclHlMGE5kEQOJMzRBO1Z3IXBQmpIkUyyhlCdZXjBC0oxJkqkciiwtoUwVT5WIiYI8hyIhWOAMq4wIxpQq2P4yjgGjlIwJB6m4KpMkEUCxKHIsQ0RzTjHgtOSgaMZBQK7ijPKciQznRJZFRpKQLI02vfcguBkleVFgKEkqRIk5K/Myz2nMIaexAFFCkWSFopwDy0MoslSoVGayzLO0oMBD9Ivais3F4KDTJMuyPCEFCcGxha1F1ePT5DyhdLtPm+GW+1Lxmf8For/npwmqrd10zfix6Tgcw3NHpkk6TUKANnqEQ9IiJre6DV8OVrr1Qy5ON0U71TbahUD/AUf0W+eZ12b1b+Brazdza5RedWNS/1j8K6u17BXM9px3ttbi4f+R/VkbOWTO21Vcs7/R8N2D6T127pjLlGjetd5uF9Dazgm4AaWNPiq77udrtGh2d7sEt9MiVEzWNO1eoF9Fc2u8s3UNbrGPlyPxhsHWmiX4U6zP4i2YU3ABTa0FO+dcClafbBotPfOgunrk6vwajNfiwmGukKIl1GrZ9VEbrIX715i/2A2YMzbr9H8u73aBEn20gtXjbjMhoG1/pOzUvv9dYtHV8AaBa+ptK1itzepwqBMg+hBUWeNZfWflbKSBe84YvwBekeTMi/Ww234ZzZ01v1p+Cg2fApzXKlwSnOfBZUI0P8JLvTLarBbwdxfe3/CeWSe1eXmTlwnRx7HNkboVdgfu4UzoAhq9N7Kx2vhlPaTNaRcV7QirmzUj1/DoWXcVmPz5oZ9D0fsAoAlStb0XQ0ZOWaNbcDtwZ6I/4Ih+qe39Uqxhy97AfOe0ddo/fIQd1M9rlwF/b91Gm9WZAZfg6PZuJqWDtr3KYFZvIM9rdp3n0wAe6vtFprHUzW9vFoHFSjg3/gyIFp3xegv7bZte9cB5WEd3Vt7o1nVN8MvPnVz15ctxJqbXi8pr5Ghed60Ht7B9eXwr6/FZelXiLVqfqRsfm/MDvACjG+hdOzrrAsP+1ZrXTG/fwPIFtk3NPLzOuk/ClunaNqHht+5g5kswum29tvNPtxeph9S9RjoTF2uQXaiEZ665BB9Sae+e1lvHVuc+fYFF8+XtjdO7vp5epH6y/aRzkbYcwDlrmND+4SLbnueaVdFXW3dbmHnPxHp81F9hcpp3Hg552p9qR6JjLPUdxbaxBowP7303sIU2Q+nVbyzMlicFdqTuy1+/1MOg13991FvtF8ysghNCDThMqsPn4J1xdefs94fPfZqOeu9Cr9p6MH44wWV0H65Drh8Wg0/O9Vn5/juI59iddf4X6+6Zky9IL22y8iTuj71TYDk2Y3vSkAL/6qwP9fykqeprnXB9LTrWvbOPmRC22/t1xF7aM7ZJw+P6rZ8LZo0O7f23CVr/s6P00wQ1zg4vQfWIXBemCzRBoXUedxyexmHdGW1az+qQaoe5RTFddw7242zjLB9/AQzASu/A/N4Mn09hlg0abZiXH9ExDqPwoyPa/9+o0Aeow9Xv/XSR/DRBwskwdfZTY+dMsPPpvwAAAP//AwCvyOA0ghEAAA==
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
    time: 2026-12-26T09:44:15Z
  name: evenkeel.pin.shop.adopted
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVUTHNRckNNQlJHNFZlUmYwNGxEV25GK3didVRpNFNrcFFHMGlUMFhnVXB2cnZZd2QzMWNMNE54UzBSQkJkcWt4aWc5c0ROK1cvbHVUWW9QT1BLcVJaUXI1REtWRUViV0p3OEdJUVFXNjZ2blliSWZrMU45aGVYd3VKeVB2aTZ0QndsUW1GS0s4djlKd2hHbTdIclRXZkdxejZUdGRUYjQza1lUdHBxYlc5UXlPNHY4RmJ3czFzRjlBRUFBUC8vckZSTGI3TTRGUDB2WHRNT21EdysyQVZTSGdsTmxTYkI0TkVzc0NGQVltTVVESGxVL2UrZklOTjBSaHFwbTVHOHNLOTh6em5YOS9oK0FKN0pKRTFrQXN3UFVDVThBeWFvV1ZKV1FBRmRkbXBLVVFFVGFNL3Fzd29Va05SbCtBaDJFSHdxZ0FsNkJHYlZNcVlBbWZHYUpUSnJnUG5uQSswUi9FT1FRMFpsODN4Tk9BTUt1TE9DT0xMcWtJZFhDbGxIRGlKUER5L0xCTElXejBXK2hrYUxPYXUyeURuYlhHT3A2eHpqNkwxNEs2MHA0WTdFVzVGbmVwTUhiTUdJR3hZVTd0cHRIOTlZeG41akdUWi9MMUwzWmVKNzhrRGdwVXNqdjk5UGZYdU1ZblRSY1BUYXh0Qm9pQjVlZlU4emZFOWRCaHRWMnR3NUp5Rm10RnJWQkk0bXZoZGZiQzVyd3RjVDMxa3hXdUU2aHJzbFFhRWFvd2RIR3lPTjlkcXk2NnpkOGJEQnlMbmh6Zml0ajMvaFU5MWk4VTBzZmR1NllYUmhzZjdlMFlQSU0raWM2ZnlIZXNwWlRsM2ptbnF2RTkrUjAySC95TUVGOFVKR3IrTXowUmZxblU5TDdVcE9nNDFWNDNMV2h0eHBVaFRlZ2lydEtKY05nYzZ4djJlWHFneldkVUZkaG5DMHVDWElhTjlLcTZDZWRRdjBmOVQrOHM2b2Ura3lwREZTcmYvUCtwZStQY3Q5Vnl0U2R5VzJybE5pZExuMVdIRmtuWC9DOUcxTHhVZzdFOWRSOGZhQjllMlhYT1JEekxhYUdDMFk2ZC9Qa3dYMVpsOSsyQXhhb2hVTGp1T0NvRjIrajlSOHY3N25mV3Z1TVdaNURJMDJkWjJhOUw2OWlSenBqOXBsakZnYjJGWk5rRlAxL3V6MUI3WjF4ZEdxUzZQRkFVY0RkNU1nclI3NjZNa0Q5WFlUZi81eWZwMWJzdS96MExmLzdnbDhYZGVuQkkyUGI2VTFKM0RNRTVTdTRtajJyMTcwUHZuNWYyaUNRT1BVMzQzUnVDVjZuOHM2VWcyYUJFWVhHVlFyRWNDaUk3Q1orUGJpVFBsT0ptaDhTMTJuSWZabE9LZVJWVkh1SFBGbVlmenROVWI0dW4rL0pWQUFGNmtzaDBFQVZUaDUwdUFUbkd4Vnd4eHBwcVk5anlhVDBXZ0s5U2tHbjM4cG9FdFkyMCtQRDBBRkUrMEptSUN3TmdNS3FNVkpBdk9YcW9Dek9CMlpTRkpnN2hQV1pKOEthR2lSOGVSckNOMVAzN1NxcW1wUHc5cXFxamtzREJTd0wxblBkTS81U2FTbTYyTUlmMkh3K1JzQUFQLy9ySTZ4YWtNeERFVi9SYmhyWHROdVJXdm5Ub0V1ZFFpS3JiUnViVW5ZZW9Id2VQOWVBbDJ5ZE1wMk9CeTRkeE1hU1RueDhJQmhtcVlvRDdEVHVTZEdzRXBGdHM3TktqbVByUjYvT2ZsNHZGQ3JVY2pLTy9kUlZCRE96MUYraW1TRVY1VlQrWHdqaTlMWUtaTVR3aUxVR0lHeW1uT0dOY3FmVDFwMTdnakhPdk5WMytIQWp2dTVKUDUvZmhnbmpBSXd1SEp5N1FnTG1kMDBBS2JkQjhMSGNnV0VseWRZOTFHaWhFMGdzM281TlBZdnpRRkRHaFRXWHdBQUFQLy9Bd0FHcGdOWVZnY0FBQT09
kind: Secret
metadata:
  labels:
    evenkeel.dev/owner: b0fbea79598e69163b4b10e5a661ad4b
    modifiedAt: '1798278255'
    name: adopted
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{},"f:metadata":{"f:labels":{".":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: Helm
    operation: Update
    time: 2026-12-26T09:44:15Z
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:release":{}},"f:metadata":{"f:labels":{"f:evenkeel.dev/owner":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:15Z
  name: sh.helm.release.v1.adopted.v1
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: adopted
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 19f1a833725b9a7493ff10583b7d4ef4
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:15Z
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:labels":{"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:15Z
  name: adopted
  namespace: shop
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    meta.helm.sh/release-name: adopted
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 19f1a833725b9a7493ff10583b7d4ef4
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{}}},"f:spec":{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}},"f:selector":{}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:15Z
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:labels":{"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:15Z
  name: adopted
  namespace: shop
spec:
  clusterIP: 10.96.103.218
  clusterIPs:
  - 10.96.103.218
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: adopted
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
