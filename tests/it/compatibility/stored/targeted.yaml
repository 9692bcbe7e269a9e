apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 1
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:targetNamespace":{}}}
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
  name: targeted
  namespace: evenkeel
spec:
  adoptionPolicy: Never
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
  suspend: false
  targetNamespace: depot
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
    deployedAt: 2026-12-26T09:44:15Z
    generation: 1
    manifestHash: sha256:643403d6503bd3ce1d3291508391077d588153ba921bc8e62609dc54f7cfde09
    reason: Installed
    revision: 1
    status: deployed
    summary: ConfigMap/targeted added, Service/targeted added
  manifestHash: sha256:643403d6503bd3ce1d3291508391077d588153ba921bc8e62609dc54f7cfde09
  observedGeneration: 1
  revision: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xY23LjuBH9lS08c02AIEFSb155tsap2RlHmp1UJTUPuDQkxBTAgKA8jsv/ngJJ3WzJ41TyBpw+aDYa3Q00n5B2fsMDmpEEuQcLHs2e0Mq7vkUzBFuw9wDNlYItStC9sQrN0HzNfVhAA7wDlCDLN9C1XMLRgglGMxS4X0EAhZ4T1K25jwqiKnhEM8SY0iUtCa4LUStMy6xmWSFrUtSM5aSAgqmCqiKnQlSZzvO8gJznmGNOSkwKlCCwwRvo0OwfT8jD1nTG2WEzHngXh+jWdoE3DSiUIC6DOQZRglZgwfMRJgnacGs0dOEj79ZoFk3OCjZjOc0xVazAVCgqgSia1aTAFa0JLktVVBUpqOB1RoSsgGUM10oWuS6lVoBrFO2Rzqsbs4IuoBmijDMKXEqVMUwpABZM8IoIntdZXVSgi4xCVTJeixoTXFY6ExmOTiiZ1BolSMZz+AZ+3DIiV/gKxz1G9RnO2K8k+zVjX3E9y/MZKa6KKi9oUZX07yhBXb/ZcB8PYe6sNqs/eJvuzuoXrhSo5Jcl+K2R8AKPi0F6kHHxZxfWxq6iNa59/KLRzPZNE9VLCRDZs+B7SFBvW++2YNFM86aD5+8JMrbtQxfjrWtBohlSVVUBwUoKDQrLoiqE0LSgAmpVZkWJSyGoLCnWVHJKFVBaccZJlZVKZUwMXlbQNi6aRjIONJOCgMSZwgQUp0VFBMlKSTQAFVjJghZlBooJrjNalxnhmKoqA5IxlKAtb/oYWyjPCWWa06IQlJUVJyRnXBGmS6hYXkOda5FrmRENZQkVJVhihjUjknOtK747rUNEaa0yIkBpoWtKqYQCy6rEShe8EKLAgPNagC6YAAmlzlghSi4ZLomqK0ZozKfW2MF7EN2MJOeSYpoVjORlVQLO6kLmGa+orJjIGFBRlpwyyWrBJRWV1oJVJVDGmAAso42Nk/eXoqesGGM0ZzF6NrBxaPb0nJzmnOn+bFeeK5hOeSgpX8Q/QQ7n/Jygxrn7vp0m972AQ/xuyRXNr2iM4NZMcMxrxNXGdHHmYWW6MCbr1X3VXRmXbklc8DYj/aMPPBi7+huItXP3Y8T3U9b/fPk33hg1KLjeMe9cY+Tj/7L2N2PVmDnvV3HJ/tbAjwB28NipY85L0nnfBbdZQOd6L+EGtLHmoOyyny/J0uu726laDLS22y0YRunc2eBd04Bf7OLlILzhsHF2CeEYG7J4A/YYXEDbGMlPmUvJm6OPpsvAA+i+mVh9WIMNRp7ZzAVRuoRGL/shaqO18PAW+au7B3tCc978+/zXzkjST07yZvratZTQdT9Tdmzff79i0TfwjgWX1LtO8sbY1X5TR0D6MapyNvDmzqnrSQb+JTF7BbyxUvAg1+PXdsN07p39ixPH0DiV4IPR8ZDgNA/OC9L5AV6alTV2tYB/9fGCjveZ88rY1yd5XpB+mp5DynTSbcE/niw6g6YfrGqdsWHZjGlz/NpKt4Q37ZqTS3j64hUWSeF00y+h9EMEUIJ04x7kmJFXvDUd+C34k6U/YaS/N+5hKdew4e8g33njvAmPn2ALzcvaZSE8OH9v7OrEgHNwent3rZSHrrtIsKt3iOcNv8z5PIL7+n6WNJW6+e3NIlKcglPjT4B00dtgNrD7bDuoHpn7cXrn1I3pfN9Gv/zWq9VQvrzg8upyUXlLnM6bvgvgF24oj++lHq6lN1e8R+sLddNlc7qBV2B6A4NrJ2edIexurXnDzeYdlK+waRse4G3qLgk7bhrXxo7A+b2Zr8H0tgvGzT/fnpXuU/eS6GS5XIPqYyU8cc05eJ9KO/d0wXm+OvXpKyydL29vvNkO9fSs9LNTcEm2HME5b7k04fEsbce5ZFX6zTX9Bq5D4HI9XepvkLwRfYB9ng672pL0EEvDi2LTOgs2xPu+H2npvpUZp7sCO0l35W8YmrETHGafzMaEBber6IRYA/Yd7TgdvTON7rz78fhlSNNJ7118q3YBbBh3cB7dheuY6/vB6JNTfU59+AHyJXbnfPjd+Qfu1SvRa5ucOor7w9spUg6PsZ1oTIG/9i7Een70qBpqnfRDLTrUvZPJtZSu3/l1wl7bMz2Txsv1+9AXXLcmPu+/J2j9/+21nxPUejfeBLMn5PvYXWQUi6LSvK5AZZWKBxCf0pMF41U5NBtt2zxGC3trxn8EMeR27Yzmpuk97Lrc1jsx/ToYgZXZgv2zHafPscWNil3ss5/QITxTBa0L+74azdBHaKJJOwdeIDwnSHoVG9Khoey9jeY//wcAAP//AwAA7qFcxREAAA==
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
  name: evenkeel.pin.depot.targeted
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVUTHNRckNNQlJHNFZlUmYwNmxUWnRhOHdiZG5Wd2twTGNhU0pPUVhBVXB2cnRZd2QzMWNMNFZ3U3dFRFRiNVNrd1R4RlpLTXZhVEowcVJJZkNnWEZ3TTBJMkFDM09FWGxIWThMMThKeCtmbTUybzJPd1NieS9HVU5oNHY3TnhTWjZZSURDN1hQanlFeHF5bG4zVnlFcjJwL3FvdTA0M2FxK0dUclZxT0xSbkNIanpGM2dKMkp2SkRQMEdBQUQvLzZ4VVhYT2lNQlQ5TDNsMnVvQ3JYWHdUTEI5SzdWaVZRSGI2a0FRRU5DR01CRkE2L2U4N29WdTdPN016ZmRtM201dmNjOC9OT2Nrck9CUXNyY0hzNThzSU1FRlBZRlkyakkwQVR5Vk9zTVJnOWdwd1ZZVHB1UzVFQ1dhZ05jQUlsSmluWUFZcWhvc1NqRUI3MjlYdnREc052STFBVGZPVTR3ODBtZktLWVRrMGVnWHZ1Q0NPckNyazRaVWFyQ1ZIa1NYSGh4VTJXSU1XSXRzWVpvTTRLM2ZRNld5dXM4UjFUbkgwbkQ4VjFqM2hqa1E3a2FYak9ndllraEUzektteGIzWXF2N1hNdzlZeWJmNmNKKzdEMVBma2tSaVhOb2w4RmQvNzlnVEc4S0tqNkxHSkRiTW00L0RxZTdycGU5b3EyR3JTNWs2SFE4Um91YTZJOFgzcWUvSEY1cklpZkRQMW5UV2pKYXBpWTc4aU1OUmllT3ZSeEZCbmlsdDZuVGQ3SHRZSU9qM2FUcDVVL2dPZmppMFc5MkxsMjFhUDRJWEY0K2VXSGtXV0drNUhGMS9NVTh3ejZwclh4SHVjK282OEgrSmJEY3FKRnpKNm5YUmt2TlRlKyttSlhjcjdZR3RWcUpnM0lYZnFCSVo5VUNZdDViSW1obk5TNSt4Q2s4R215cW5MSUlxV1BZWm04MVJZT2ZXc1Boai9NZnZETTZQdXBVMmh6a2k1K1ovenIzeDdudm11bmlmdVd1eGNwMER3MGl1c09MSzZyekI5MjlJUTFEdmlPaHJhM2JBKy9aS0piTWpaVmgzREpTUHEvanlaVTIvKzRZZnR3Q1ZhcytBMHlRbmNaNGRJeXc2Yjk3cFB6Z3BqbnNXRzJTU3VVeEhsMjE1a2NIeWJYY2FRTllGdFZRUTZwZktuNGgvWTFoVkY2emFKbGtjVURiMXJEUFZxME5HVFIrcnRwLzdpb1h0Y1dGTHBQT2oyYjAyTXgwMTF4bkJ5ZWlxc0JURW1ITU5rSFVmenY3UlFQdm42ZmVpQ0dPWlpuWTNocENGalZjdGFVZzZjQklJWEdaUnJFUmg1UzR4NjZ0dkxqdks5eEhEU0o2NVRFL3N5ckpQSUtpbDNUbWk3Tkg5N2pSRytVZmUzK3Z3amJrLy9teURIbE1yNjdvbzVBMjh2STlCaTFxZ3Y0UlZRd1VSekJqTkFXSk9DRWFqRVdZTFpEKzFPRzRGT25FOU00QVRNRHBqVjZkdmJMd0FBQVAvL3JJNnhhZ05CREVSL1JXeGFueDEzUVczcVZJWTAzbURrUGRsWloxY1N1enFET2U3Zmc4R05xelRwaG5rRGIxYWhrdVFUZHc4WWhtR0k4Z0k3blZwaUJDdVVaZU5jclpCejMranh3c243K2thMVJDSExuOXg2VmtHNGJxUDhaQmtSM2xWTytmeEJGcVd5MDBoT0NMTlFaUVNuZG1ibkVaWW9ENUMwNk5RUWptWGllLzBQRDNiY3JqbnhILzV1bkRBS1FPZkN5YlVoekdUMlBBSXdiZDRSOXZNOUlMeTl3dklWSlVwWUJUSXJ0ME5sLzlZeFlFaWR3dklMQUFELy93TUFaYnRPenQ0R0FBQT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798278255'
    evenkeel.dev/owner: d60283c512bc39b9d8e58cadd02bdd12
    modifiedAt: '1798278255'
    name: targeted
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:15Z
  name: sh.helm.release.v1.targeted.v1
  namespace: depot
type: helm.sh/release.v1
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: targeted
    meta.helm.sh/release-namespace: depot
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: f1514118a922df723d26a26be55d4a65
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:15Z
  name: targeted
  namespace: depot
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    meta.helm.sh/release-name: targeted
    meta.helm.sh/release-namespace: depot
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: f1514118a922df723d26a26be55d4a65
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}},"f:selector":{}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:15Z
  name: targeted
  namespace: depot
spec:
  clusterIP: 10.96.92.54
  clusterIPs:
  - 10.96.92.54
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: targeted
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
