apiVersion: sailoperator.io/v1
kind: IstioCNI
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 1
  managedFields:
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:namespace":{},"f:version":{}}}
    manager: test
    operation: Apply
    time: 2026-12-26T09:44:15Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:16Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{},"f:state":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:16Z
  name: default
spec:
  namespace: istio-cni
  version: v1.30.3
status:
  chartVersion: 1.30.3
  conditions:
  - lastTransitionTime: 2026-12-26T09:44:16Z
    message: revision 1 is applied
    observedGeneration: 1
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-26T09:44:16Z
    message: all workloads have rolled out
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  history:
  - chartVersion: 1.30.3
    deployedAt: 2026-12-26T09:44:15Z
    generation: 1
    manifestHash: sha256:98af0602b2b18368c6caab815138342c9dedca92e44b436bb41647f6ca271fc0
    reason: Installed
    revision: 1
    status: deployed
    summary: ServiceAccount/istio-cni added, ConfigMap/istio-cni-config added, ClusterRole/istio-cni added, ClusterRole/istio-cni-repair-role added, ClusterRoleBinding/istio-cni added, and 2 more
  manifestHash: sha256:98af0602b2b18368c6caab815138342c9dedca92e44b436bb41647f6ca271fc0
  observedGeneration: 1
  revision: 1
  state: Healthy
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xYW3Pjug3+Kzt8dixR1NVvOc6e2XT27Kb2nu1MO/sAkZDNhiZVinI2zeS/dyjJt1jOJm3fSOADCEAASOiJVMZuwJEZnRDzoNGS2RNZWdPWZEYakMrUaMEZO5WGTMi91ILMyG3jpJl/uSUTomGDTQ0cyYwMWzIjAitolSPPE9KswXoZL42PZEaiOBNxWNKQsVzkGSZZwjgTLMxZXrCYR8hjLKo0wZgVZSVSnmUFsERwJvIoKcmEoHZWYkNm/3giFreykUZ3LliExi/JrW4cKIWCTAhwJ4+JZEJWqL1bO7ENaFlh4z5Bs/Z+ryFK0lmRQxWmYVRGJc1ZmvOUA5Q5TSjLWRzxQqDgUEQYx2XM0rKMaRpnVcohymjFQ+Lt4caKG7nCxnnXoyICJoq0zDDLMaZ5SMu0FHksKg48r0RMCwCWxHlWlqJKYyFYSqswLSJMaEUmhK/Buu9oe5cJnbJwyryTnf4wSq9odBWl38JiFsczmkyLnKYZzVn2dzIhTbvZgPVfYYl2Kzlec25a7QLpv+gV1/IDCIFi8mFudCVXf0B9YF3xjrZHqLZxaBdG4Yj4GPPKYg3SXlmjcAT4m9RC6tW5MtDiQ/RhYyx6F5Bb5N6FL8atpV75oJj68WtFZrpVyjvJOaJAQWbOtjghra6t2aImswpUg88/JkTqunWNT/amRu5DV4osoYynLM6jitOwKBiEWc4KgRziqmA5AEWELE9pkoiMhWmehVXByyhmkHYfW2CtjDeNRoAs4iVFHkYipCiAJTktaZRxWiGyMhQ8YUkWoUhLqCJWZBGF0Gc40shr24JqfYoTFvMEWFFCWkQiLbKSYVWEmFW8AgxZyMKcF2HGYhoXqWAiLwsQeZrQrMCcVfkuaQ6JXSIVNC3SPAWRQZRlDGNK40LwqGJZHuZVlRRCFDyLkPOUJ0WEiCWUwNMKkfqyrqXuooc+zKTkVVSkrIwRkiKpsoyJKC/CkOY0LjOaplxAlkdhVCVpFeUekWZYZCnQkIfoa5orw+8v5HDOaJbRKE18Dm9wY8js6XlyWvqy+bNeWRA4fOWun30t/4m8+87PE6KMuW/rYXPflngooy2dsrivo1oOZN9eCIiNbPzO4ko2ru8Z0/u8mUoTbKkXeB0R/NE6cFKv/obl2pj7vq7aofn8Wvw7KCk6Bdc75J1Rkj/+L7JDpb1LxSX7a4k/HeouYqeBGecE87ZxZrPAxrSW4w1WUsuDsstxvsQLru9uh27WwepmJ9CtgrnRzhql0C52+XJg3gBujF6iO6Z1VbxBfUxcYK0kh1PkkoM6OjRYOnBYtWpAtW6N2kk+4swFVrBEVS3bLmu9tfjwGvibuUd9AjNW/nv8tBFO8NlwUMNp15xj0/xK2bF975dYtArfIHBJvWk4KH9B7Jw6IgSfvCqjHag7I64HHtqXwOiM8IpkCY6v+9N2y2Bujf6LKY9J/ZajdbLyHwlP62CcEcwP5KVcaalXC/xX698J/j4zVkh9/iXHGcFnhMbnoZANN1u0jydCI9Tgoxa1kdotVV82uEV9j6imArfBloKq10Av0YO5v08WqIZjPcidOv2SFHz0BDIhlTIPvK/IKdSyQbtFeyL6C0TwuzIPS77GDbwBfGelsdI9fsYtqpe9S6N7MPZe6tWJAWPk4PbuWgiLTXMRoFdvYM8VXMZ86Yn7/j4KGlrd/PZm4SFG4KnxJ4Rg0WonN7g7tu5U98j9Orgz4kY2tq19XH5rxaprX7YEPr3cVF5jB0evundAD9fSqxJv0fpC3XDZnDpwRgxusAvtEKwRwO7WmiuQmzdAvuGmVuDwdeiuCF/MW72Z58TgaPw65+5L9xLrRJyvUbS+E56EZoy8L6VdeBpnLKxOY3pGC+bL2xsrt10/HeV+MQIv8ZY9cQ41cOkeR2E7zCWrgu9GtRu8dg74erjUXwFZWbYO93XaebWlwSGXuhfFpjYatfP3fdvDgv3A1G93DXbg7tpft5T9QNrtPsuNdAvQKx8E3wP283S/7aMzrO6s+fn4tSvTQe+df6s2DrXrPRin7tK1r/X9oo/JqT4jPv5E/pJ2Z6z73dgHsOKMdW6TEUd5f3g7ecjhMbZj9SXw19Y438+PHlVdr+O260WHvneyGabXE9q5PcMzqb9cf3RzwXUt/fP+x4Ss/78jv5+MrOlvgtkTsa2fLqqYQwZCQFgWIc/9G8Q/pQcL+quyGzbqWj16C1st+18VPuV240wFUrUWd1NubU05/MHoCSu5Rf1n3W+f/YjrFRs/7T+RQ3oexuuzyZ7MyCdUPj9eBHhM5gDuXr/7h/Sofn8rHQQud+7j3wbByFHvlTz+4/BOLbu/Ef+1GecKjq0ph4Yy6HyeEG6FH/e7cb212ifH838AAAD//wMA5rDLXKATAAA=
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
    time: 2026-12-26T09:44:16Z
  name: evenkeel.pin.istio-cni.istio-cni
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    meta.helm.sh/release-name: istio-cni
    meta.helm.sh/release-namespace: istio-cni
  labels:
    app: istio-cni
    app.kubernetes.io/instance: istio-cni
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: istio-cni
    app.kubernetes.io/part-of: istio
    app.kubernetes.io/version: 1.30.3
    evenkeel.dev/release: bba0b0f0cfe88be5e77bd4b9c0710389
    helm.sh/chart: cni-1.30.3
    istio.io/rev: default
    operator.istio.io/component: Cni
    release: istio-cni
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app":{},"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:evenkeel.dev/release":{},"f:helm.sh/chart":{},"f:istio.io/rev":{},"f:operator.istio.io/component":{},"f:release":{}}},"f:rules":{}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:16Z
  name: istio-cni
rules:
- apiGroups:
  - security.openshift.io
  resourceNames:
  - privileged
  resources:
  - securitycontextconstraints
  verbs:
  - use
- apiGroups:
  - ''
  resources:
  - pods
  - nodes
  - namespaces
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    meta.helm.sh/release-name: istio-cni
    meta.helm.sh/release-namespace: istio-cni
  labels:
    app: istio-cni
    app.kubernetes.io/instance: istio-cni
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: istio-cni
    app.kubernetes.io/part-of: istio
    app.kubernetes.io/version: 1.30.3
    evenkeel.dev/release: bba0b0f0cfe88be5e77bd4b9c0710389
    helm.sh/chart: cni-1.30.3
    istio.io/rev: default
    operator.istio.io/component: Cni
    release: istio-cni
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app":{},"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:evenkeel.dev/release":{},"f:helm.sh/chart":{},"f:istio.io/rev":{},"f:operator.istio.io/component":{},"f:release":{}}},"f:rules":{}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:16Z
  name: istio-cni-repair-role
rules:
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - watch
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    meta.helm.sh/release-name: istio-cni
    meta.helm.sh/release-namespace: istio-cni
  labels:
    app: istio-cni
    app.kubernetes.io/instance: istio-cni
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: istio-cni
    app.kubernetes.io/part-of: istio
    app.kubernetes.io/version: 1.30.3
    evenkeel.dev/release: bba0b0f0cfe88be5e77bd4b9c0710389
    helm.sh/chart: cni-1.30.3
    istio.io/rev: default
    operator.istio.io/component: Cni
    release: istio-cni
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app":{},"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:evenkeel.dev/release":{},"f:helm.sh/chart":{},"f:istio.io/rev":{},"f:operator.istio.io/component":{},"f:release":{}}},"f:roleRef":{},"f:subjects":{}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:16Z
  name: istio-cni
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: istio-cni
subjects:
- kind: ServiceAccount
  name: istio-cni
  namespace: istio-cni
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    meta.helm.sh/release-name: istio-cni
    meta.helm.sh/release-namespace: istio-cni
  labels:
    app.kubernetes.io/instance: istio-cni
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: istio-cni
    app.kubernetes.io/part-of: istio
    app.kubernetes.io/version: 1.30.3
    evenkeel.dev/release: bba0b0f0cfe88be5e77bd4b9c0710389
    helm.sh/chart: cni-1.30.3
    istio.io/rev: default
    k8s-app: istio-cni-repair
    operator.istio.io/component: Cni
    release: istio-cni
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:evenkeel.dev/release":{},"f:helm.sh/chart":{},"f:istio.io/rev":{},"f:k8s-app":{},"f:operator.istio.io/component":{},"f:release":{}}},"f:roleRef":{},"f:subjects":{}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:16Z
  name: istio-cni-repair-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: istio-cni-repair-role
subjects:
- kind: ServiceAccount
  name: istio-cni
  namespace: istio-cni
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTUHUwN0RRQkJGZjJVMERZMXR2SGJJWTFzcVM0Z3FGYktFTnZZNHJGalBXanZqUUJUeDc4Z3BYTkRSbmp2bmp1NE4yWTJFRnIyb2ozbkhIck03a3NsMWYvbUZrdmpJYUUyR25vZUk5b2FpVG1kQml6MU5JVjZweHd4N2tpNzVTZSszMkxDb0N3RzZPRTZCbEpZSFVXbHhtcVg4UWVENXRRRjNKbFl3UlYwV05YaUJFM2srZzZoTFNqMUVCcnBRdXNLTDUva2JPUFpVd0RIQ0VFT0lYK0RWdHR3eXdPZDhvazREcElYUHV2ZzZDL1NPeHNoQytyanV5WmNPeVBOMUxLeFJ5NWpoNEpQbys3cktZbFZXMjl4VWViVTlsZ2U3MlZqelZCejJacnN6KzNyM2hoa0c5eS9oSjhQdXd5VkYrd3NBQVAvL3RIeFpjNlBJdHU1ZjZkRExmYmpWVllDczZxSWl6b1BBQW9FbDJVSmkzTkZ4QWhJRVdNbXd4U0NoanZydk4xWW1JQ1RMcnVxN2V6ODRiQU01cjF6RHQ3N012MGE3R0FmRjZQdS8vaHI1YnVtT3ZvK1VSbmoxa3YyVHVNZG5YOGExT2w2R2EyYWlLdktrZG1ROXRFMGZlK202VUdTblJyR2dvckdXZTgzMHRIaGRIaGV2MDlDWHY0WEx6Y041S1Q2Y0Y3R2d1MUNHaXlLVXJrUFhXb1oyYXVUZWZCMjY1b1R4R2lGMExBZDdTWWtkOHhRdVJDSHlrblc0c1ZhTWEvS1AyLzBldmp2N3NsUjQ4MlhvV3V0S21XRUdIWFBHTWRtakowdU1BM1ZhS2xabVVlUWxXdUdZYW9UU1phSE1WN1V5aTdBbk02SE5TWlU2WG9jb01TcEhOaHBGeHN4em1EM1pzaEFpTG55NjlPRVkrckpSSXZrVStiSWV1cVFmMzBxYm0rU0t2S3JjemJSY21KUElNNDB6a3FWWFp5TWNmRlBGQzJzMVFXTU5lL0RlV21GZkZJNG80UlBYUE9FWFV5cnRCTU9ja2ZiRU1QZjhSQ3A4MHpndlVoeDU1c2wvbWp1Uk56Y3dhaVlUMjJTTHA0MVFRTnVvRVJpWVAyOHN3SHhVcUtIemd6aHBnaG9oODhZb1JITzFkaEpjT0JhTVdTaHNTMHU4c1ZwMjN3WW16NkpZNEd6enhQWnpKWitpd0RRYXg0VDVKT3RJMmtHY1ZEcnJ2UC9XbHlPc3lLdk10bFJHa2YzY1Q0eXpNdGN5WnlPY2JaUEZpc3pIYm1LOCtuT29kOW11MjdjVU5VTHRjdytoRFhObVRydjFwMnNpejJBZENzZVV6czVHZUxYTmh4REowaGsxUW9JU3ZsUmt2bkkyQXNoR08zWXRjeXdsOURuTXVLSlFlY2Q4N1hGa0xVRXVHbDgyOWlCbkhzZ3R4eDdKK0tDUEpsTW9jei8zNVhEWXIxY1h5b2hDNUl0Q3FNM3dac0ZST1YrWXNMNTgrMzdDT09NOFZHU3Bjc1RMM0xYekhMcm13NU05MDFROTVuTXEveXpzbWJwZlYyNzZWUXp6MEphRnN6dk5KV052UEc4WVE5cEsvT09XVmRlR3NlU2hiVVZlUlNqeGEyV3VZVFJlaDRzTnl6aldpZ0g1SlBKbWRQMlpsZ3NpZTdpeXVSUHJ5SHJwbW43bGpWWHNUS0dkNlpNWUwxOFZ5Yzhjc3I1UVhzdWR4TUVvWFlaT3F0YmVwdHVyL3JsYlV6SE12eWxTSjN2Q04yVjIyZlBkbnQySnNJZHhYMGFaSDU5MklsTXVyR081MkxEZkZodW0zRTJoSGcwSDh6WElETXl0czliWnBUTDNhOTg4N1pXNWltMXpUV1FFY1h6cFdGcm1tcE5Va1kwQ2NUcklCV3R6SVhsdnoxWHNKL2dNOHY0Y1QrUGxSZzBWbVc5QWJqd1pnMnpFS0RFaXR4RnlMeFpDeDV4d3RnaDlYOVZlQ3VQVnp2UjdQMEtKU3RmTEl1TllPS1p4N1BhVUx4c1B2aWg4RTlOanVONElsVyt5TWNpWng5bWh2UkZLMXp3VjBBZGFGMXVqUklkMUQyM1pxUHhrV2lpeXdOaW0zL1pOWUJ4TExWMXpFc0g4ZVh1L3NjMFYxbVdqY1UxK3IzUEdxOGROOW9pYlFqOHNsR0NxdHg0bC9IU2UwdjVMZnVOYUdxeER1TnhPajh2SDZYRXBUME15dDdMUU9KYVRJdzdYM21zV2VxbFJlUEJPRko1aEgzWmoyaVlHNDNOODQ3SkM3Y240TmRnSVZ6cHNZVTVoVDJTdXVjb1VzcWE0QXBsMXpmV3dyaHoyeHJDY2ZabW5zU3Z6QmV4L3h5UTZ1bExtUk4vQmZxMTg4MVFzUk9Ic2svcWxNKzIzRUxtVzhsV1JKNndubjBKbGZneTFSTXBCbis5RVllT1kwcDYwQ2ZxZE0wQ3ZSYWl0aThxYUVOb2NYeUpaWWx4VHpUMFpNNEVCNjd6S1BXNENlL1JNWkNNMVNqc3htcHY2Qlp0YllUUUhtY0N0N0FxaHhlSEtsNDNHUzZUQzRqVHNKQkxyemJXenhXbTF4VTFxWCtMUGpxV1J2cTQ1c0N0K1A4ZU9iQ1MyWlJUUTM1MG9xQTQzcVZGaTdKL0plNGxSNUJJSEd5R0hkYlFUNmV5WTA5Q1ZqY2JaQ04vRThILytaL1JwbExwSk1QbyswbWJUeCtYc2MrS1Bmdno1YVlRenRCOTlUeXVNUDQyU29IU3BPZjVyNUtacFZycGxuS1VGL0J2VVFib1BBdnpaRCtvdmRYQW82SXNSKzNuTWZHWitJNzlZK291anY4YWpINTlHYmg0YjlPUFI5MUhOamVCSmZublNmdmhwNUFjRk9zUTVOQWUrUUZIRzJmOHBmaE5YeW05cDVnZS91V0dRbHA5K08wWXhpbjQ3Qkg1OENGQlovRlpHd1cvbHdkM3RZdlJidHZ2dEpmT0wzK0swek1pTEpDaWkwYWRSbEpGQlIyV1pGOSsvZkltaDZzOXg5Z1c3WlZDVVgvd01GVitLb0t6eUw2N3Z4OUFCRi85T0g2QTAvbktaTnBUR28wK2orcmJ2UHo2TkNoUUZpZHROWWhra09hbDg2TjBNTEFIeExscHZKZ3pHNVdPcitRVTBGMHpIVW9rRzJsa005Vm9TSS9jU0ZLS3hGcUZVdzQ0bzFGNHNZRDh4bW1BakxGMXp3Z1pnblRnTnQ5WW84YmhUQVJiYXRkWmZ4VEFMRmJsa2JiQ1c4akZFQ1Y5NE1zLzZzRnRraWZIQnVzZ1M5c0RLY3daemJaVllVcThpTXFXWFNLVmpyWTZnWFpSNStZZmVXOUlKM2IxakliSTVnOSt0czRHazlWUHhaZlc4blcwK2w2ZnljK1FWb3grZitva0JOUzRtMHRIdHQ5YkRWMlZ1bjhTa3pMMWsvVldSVmhpbFRtNXpCbXlwMmpjbmpKaXcySmVsdlcxcDBUTVpJTGhHK2xkUUxYM24xOTN6MW1YYVpqRFpKOS9rR1djalRGSEMxNzQ0MlRqbUNkdldDaS8yZzI4dGxoZmphZWpKVXV5WXB6TnBRNXlHdGlVY24yTmhhSHFmNERsTXlFdE0zUUNQbThEQ2xsM1puY1U4QmVQaTFUWHQwT0ZPdFoxSXhTTEJKUWlBUGpjS1QxcGhlNnhpZjc3aWQrczg5MHdwZFF3QlZOYldNVmVOWTJubjV6RC9JMmhXMkNicXpTODhUbzA4Y1hMM1cyaHZzUkVxV0pUbldQZ2pHRXVzTjlhSWErSmFwSTAvZ29ZbmRiVjlxMTNUZVhmaC90ZEZLS3ZTWDFzM1dUcWkrYkwyWDJkUExvY3I1ekVMdFZhNGRNNzR0WFZyaFk3TS8wRG9yc1l5RXhxUDQ1a0ZWckVuR3hIaTlHbzcrQmJHcFloQ1lac3E5dWJMcjFDWElncC9CT2VIMEJ0RGY5WGNrVFhzeFVKcFcxUCtTV1l4U255OEplK29PVlRFaUxpRnBpbVZuamdGdCtIVm14dDdaek9OcVZuZ0s4ZWNNQXZ6Rk5tSlVhQkdBUmNrUjgwK1Y4Um83NW9yUmhIVncvTjhXWUxjS1BFMHZqYUpKS3lKbnpiNzBFNzN2RE9ZcCsxQWR0Qll3UFk1Zy9HY2lheU90UnE5d3YvVFVKSFp5SmRYV2ZjOXpKRjdqczRMVXpxaXh5eDgyNTdCaTJuNWg4TGhSSmtiUndmQ0dHUEZvRVJpSE5PZnRQUEdJbG1MZk5uWStuTVZmcWNCM1R1TXgrUm5qM3NJZlV1QU5jVDZXR3ZndHpQR25WemxUa3IzemlDYzZlWWYzSzhJMnJTM2JmL0Z0M3Rzc0o5cVVISW93WHRITmlwRlZpY3ZsbEE3czI2Ky8vL1dybXRQSWFFSFBzUDhQOGxhYm8vWGZaL296OC9Yam82ci80a1JoL2VPdVlwUVBHbDF4Q1QzR2o3M2toemI0M1dzaUdwaW02ZXpzMUZ1MnhwK1QvWUh6SjJYNktWbjhudG5vNFJLTXFtOTVMck5wdzNNZXpkdkVIWk5hbERxSkdRak10TjllMWYyNDJBTCtrb1Ryc3A5TUs4MzQ4MGNHYi82ZjIvYytidDF6TlhhTXczR2xRMFcwZkpuZTZ4R1NOYWhQSU5TQThNNjNQbnU2STFWQnQ0dHQvcHh1U1h0UVJoTTNIM0hNczZMQk5lTHNSRDVjaGdyb2tMS293Uy9vdVp0ZjFyM3JBazJsNzdaSEYvNXNwUjdpZEVzRXVtSVpLbnhUTDVacEtDN0RaaWJ5U0pSc1MvUEtuZHN4STZsVmc1eHFkdDVTRmVNRFM0cTBXOUtxS1JHQlhVNkNhNGNjeDAvOVcyQkxFNXFIK2JGWkkvK2ZCLzYxZ3F2TGVHNHR0VFNHNnRYYS9XMDJWLzEvNm0xVzZBcmtHeThYdmFVY0hZc2xYUE5GVjZicTFkdmJGVCs3QjJiU2I4L29nVFhFQzRFK3Fxd3JkV1o2TmR0RnFJeGZHK1U3UjRvN2JHYSt6Sit0YzFqTDI5a0RpRmt0RFJ3bGVjb2tWNGRROEJRcHdQMkRzWStYMzZGZmU3TC9CUGl3SjNYTUVyWTNFdm8yTFN4Q2c3RjJySFUzT00wc0crMWwxRDcxdXVPaE44N3hncHN3S3N2OHczUmYyL252MGJuaklSd3ZoVmQ5SjhzSlREL3NIYkRPbTNUU1Z4emt2dnovWFgvYnI2LzJFMWltM01uRmhpUE8ySFFwV1FmamJ1MUFIMm0xWjVzTk8xOEVEMGRqTFY2azY3QW1YdGJMaTMvV0hBNEdmb09UeFFTaUR4VHpZbmRTWXpLTnRYQ2dmRFdaR1BYTkNwZm5KekJtWFQwcUVaajdkbXh0TEUzVmc5RDIzaVJFYkFmMTk4OXh3TFpaNWYzV29XNmtHNmJoV3Z1eEFMY2hQWk9qdElWWXdBME11dnFXQTk5aVU2T0lQeGtiQk5YNE5nT2RIdzVzUDBWT0xlZWZDUzZkU2pQd2JqNHY0b000YlVXdWVZRW8zUTRwMDd0elkzU3NUcjdEajhNOVJtMldVajF0SnA3TWJ0M0xhV2ZSM2krVG5DbHliZ1pycnNpQXF5MVluVFlXNDlnNzRpK0lES0FMS01HV082bWJFalduaU5RUWtqWHFPL3JXUkdWMHVGS3JNUzlyL2xvVzBKa0o3aHdMUzEzckdXMUFWbTkrRStWeG1IR0FKc0g0WFk4MU8zOVdxMXRTOHRBZmtoWStwaUZDeTZxUFZPdnIrV2VqMTF6UXVRSWJGM256M1oxdVRKLzlxVitmRWRhNTdRR3VHL0JFVGlxTC85V0R2a0dZQlVrU3ptS0oyMllyYTQ5RGtMZEhuSUUzeWl5a3hOMnhLdHhETmFkK0hwa3poY1crSE9yQkIxL1lieGorQllnUjIyQ1pQMnJNdE55UklJYnZnbnU3OHM3ZTBiN3FFOWYvYmxSZVlsUkxLeFZiWE5GNmNpNCtaWDU4eE9wV1l4VjFvdjVTeDJpd0FTV0FQN3J6TFZVNnIrbCtBWHRWNDFqQW94ODVZTy8xNmZLc2RhLzJJK2hicGxtTnNkSG5teWNiYTZWWDlDOWV5MUhJRjhiZ1g5Mzc1Q3hsOWdYNmY3NTZUNFJlYzYybEJxbFJuVVZSQTcyMkNBdWdkaXA5QktEOGRMbFB6SXVnS0M4ZERWekxTWGZXY3g5K2RENVpqMVdNZmlzNzhjN0FEWGNSanZCdUlnV0d5YmNXT3ZRSmNEUHBGYm1xNk5qZG9BL0MwQU9DMkNOYlpZOWFOTmErZFMzd0pPR1hkMkN6UlRNSmtBOS9HMWJCTURFaWl5bElLbkt2QWZsaUlVZ2dEUll1ODBEZ0xVZ0tlVml3enpabHBEM0d1TTFDNG4zbjRERVRGNjlaSlZRejJjUVRjOG0ySi83TlVwS3daOXJrYzFGSmJTbnlRYTFldERITUwveDFQdFZ1NGw4NlhNYStvT2tkb0RXK2w3MFZTTnFBZXNiTDNFWU5YOVZaaGN2aEdyLzF0c0hxM2dGWWcxWHJDeGRGQ1VmTEp0QnByWVBIT0tBNEluNDFSVUgyRFFZYWU1MFZtUUhwcXJMUWRTZUpkUmVBc1lWOE9zKzcxQUJLdElxeHV0dUp2elJJY3ZOTjR1azNRaXdETnlncmtjd3BwTmNITDRIRU9CMUNGS0FVOWhpZnVJMHZ2eXRRQTZDY3kxaU5FRFluL3E4eHErQkhPOEgreWhMOGl3TjB2SjM3SG9CTGo2ZTBFNVdBV1RYU0lLR1FGWUUrQVpyQUlBMWJqeHVRbVJzRVFzQ1FGZGVxZ0YwVlRzWEVCMnNTQUhlQ1lDd0JOaWRhd1QyQWxDY0xNUjhCZHFRYXFpZjdJRWgra0MwWFlMVHJTa2RmeEY5QUk4bGNVMzBWcjRIbnNBYW9wRHh1dm9BQmd0N29lZ2lNZmx0VkQ1RUp1NmlDa1NnSUJxZmZhV2VxeEZCd3VKSmRocVBZeDFJMmlsaWxIdkpxdkJOaUh4VkFKQVpTSElNRVluT2d2dm1wSENzMVZrUm84eTJWZ3ZISXRGdnQyKzdTRGhYeElkcXdSbVZIKy9ETlFHV1d5cytMLzhnLzFzcy93RzZ4SHJKQ2FQeFhiVHAxVEVsMkhqWVMxdUxONXpYWWQwOVFMNE9GWHlNTFZHSkZUSHFoSnRHNytEWkVDOEY1aVg2U0xEVFhSeitpampUSE5RZzRCT0Z5RWsxakdLYUs3Z1d3YzdKSUFhSmxrbVhvUkovaXhXWmdueWtpeTNnZHpWbDdYczZMU1gyNWhTNGNrMDJjbTdFN1VuT2E4Z0JLVEVEVTBEempRUmdpa2krRnNUb2FTNDBrTnQyNG1tc1duYXRXdlpYMWJMaCs3MWpPcEZ2bmhpRlR1R3J4MGtnQnBCSHpueFRHUUNURVd2SEZNQzZsRkhmQkxCdEgvT2YxTTNZSnJyVW5XcVIwK3p6SjZMZXI3N2piRXZOYlZBbEYzQ3pmL2Ewem5JS2RBd0FKdGdLWTVwakJhZmJOazhZY1lCTUV6QjA3WEduM0I3djN3RmN1eHdWcVhNSW9uYmxydWFlYktFdUtDTnRncGpsc0FhbGJVNzJ6N0hnOVZ3QkVVd2o5c1ZFYXB6eDh1dTcvWlJQdGNQNW9PSXFUelk0eVA5Zit2cm1IZG0raTgxQWRzUUlBdlFLN01KaXd4WWU1Kys4c2NHZ3VjRlkzQW15QThYTHB0disvZHlOWFV2TDdnUFNwOXBocEROeHJraVF4WVJkdmJhMTJybndQQnpNUDlpd1BhZ2c1aXQ4YXcvVXJKNFlDY2g1NTB4ZUEyY1F4RHU1TTJhZVFQVS9oOW5GMFpWVVNaOUpxbzc1NXkyalNSWXpFYmE2RG1xWTVzRjEycDR5THhQWE5BcEhVckVEOXBKemNzYzg3VHVIbEFDbXpZU0F5RFR3aFVBdEs1VjUyYmt4RzgwUWhJMmg3blJzUEZ1TXRMVVlUZEIwOW1VYkgwT2FTOWUvOXFCVFN1ZStHNCsrTjlackhXOHNkcVZxTStOeGJhaTd0VDU1M3JLYVlNendkUjN6VmU3SXhxdHRLVlU3RDVWcmZvUEFKdkxueHJuVkg2MjZYUDdEUVQ0VEJsdzd0ek5wdVozeGxzV3VySTJoUFc0a1h0K3l2TEpsVjdyRlRMYUxibzYzV2Fpa1d1T2JldnhXbFEvV2FqWjUwV2JHYnJ1WFZocFI0VFNYcjBHK2Z6dFlrMVlXN3BobzRQSDgycnIxYmZvdlc5MVliV2Q0dFRIVzkrU2ljYXhWN1Z2cXE2TmZ0dytjRFc5c05OUk5QZVdlaVJuVWdGdkMxaWpkRjhCWmdOeS9OMWErS3FKeVV0SjdiVXUyTHFrdmEzYjVUN1Q5aXViNno5dVZoQmRONHAvWE9pc1JVSjN5UEdRSUlhQnVCNEp0V2RzNHBqM1lGMjNnSkYvY25VVkMvVDVsZnBVY1dtOFpqYTZoc1ZxdjlkVS8wVWFiUUd2QmtUNXBaVlIrcTFlNmZUVDBVeUgvM2lZZmVqa014dVhRQmlGd0FaUjRtbDNwNVl0dTYxME1KUE9OVDhLT2dmeERQK2RxYm84SlY2bnh4bHB0YzN6eEhBdjZtZ1ZPeFFCa3drS05JQlI1bkxITHh4bXpXK2NRcU8vSnUvRnFqUkkrZG1oWWxQbHo3YWh4QmtNQkNyNEJ2LzRaK0JQaU1id0FGc1E5bmdRcDhkTmJXVERhcE42c1hHd0VRWmxMTE5nNkFCZTdjQkJjYWNLM0VJOWhCd1o3WXlWY2lpVEhYemltd3lna2szc01mUzdLd1MyRU1xN01qNEdYY0lrWHlQY2tMUFZpSWZJNWFiS0lnUy9XMnRIT3Bad0x1YzBWTi9aVXhZampXWlFRMXp6MVpENjJ6V1BWMXkwTjMrOURKZW5rRzBCdUZTUEx3R2lzblJVQ1pnMThKWE95NzhJRkFwb0JNRFplaHhjK1dwK2NJYmFQdU1pTWNIQXN6TysyMmRDTkpOOE5iVnB2cnp2WCtwSTA3TXBmSjdPRzl2MENkdFdrL3ZsSHp5L2dQNFFaaE5melNPUUNiRE1Ib2IzREdlQWYwT1FIMFpNcTYrMmw4emJoS3gxaXM4Y3NkQklKQUVRbzEvam1SRUNzY1hhQXQvSTR2VHhqL01ZYkc4Zm5lSHFFY2RtY2RMUmJUb3ByZ2l6UmtObVpxeldFR0NZakxiZFNDN3pJMGg1Q0laT1pTSWJFQzlxTVZjRkdiZmVHYnJHcVlEVEhVR2Z4MW1JRlhkOUxqOXFtL1orUlpsc2RQeTlFWWJiV1Y3c3Q2MGc2VnNIbStkU3ZNY0EvQWY0Y2l6Z0QyQXNDU3RnYTdhWEtTM2ltQmJ2YlVFZzZvaGxObXVnZGI1Q3NRd3ZTU01PRWlOYjZXbTM5N2RyUXBPVUtieW1RLzRJZ1JPUW1iVUpBT0R2NktmZFM0MkhiY1JiUDErdmNKYlNvejJvYzF4eC9ERFozeWpWOVFoQnNJZlFQRWtwbkpLOTJ2cWprbDVEakdoaEZuUEZLUWpnSkFFb245K1EyREp4RHdvUElPT2dPQXZuY0pBQ0EwMFI4K241dWJ0cndFNzd3VFJadlRaNzFVaUFFWFBrekJFeXpFMXd0VEFEMmpxRkh2MnZCMDJsTkFEV1JyOUY4WFJNL2pBT2YvajhHZGQvMGdiYkRRdkx0MVFFdXJNd1N3b1krQUt2UmVGMURFczl1Z0kxaVJNNk1yenlTYkFHL3c3Z2E5OUR2YWhPdkhTRDVidDJPcGIyMklEYUFwcFV6djFQUE5iajV0cTZ4RTZHWWIzenpvUjc2cjc4QUtyK1preUhJdVJDRmtpVGZPdnNwOGhRQUg3VFhmbi9wRSt4cFdVcnBmbnI0cXRDRWkrNHh3OFRJdlRIbWpHOU9Lc2M4bG9qalg5M201Mk1OVW8zMWtnbjI1cjlBREVGWldycHhHaHplaTZvN05sd1BPc2pVODdDcFJjS2VKVERCNWtpc0dxVjZMSUVCZVFRcjZRQWd5a1Znc1k2K0JkNnZ3d0JMMHA0TGpXTTZlU0JQaHdqY01FVkcybERFcVBMQW9zaFJoQmpDak92UU1MTmwxVmFJV0RlRFFjMDBRM1BZRVd0Z05XTW53USt0QjVaM0ZpZ1lsNGx0NHFLUHZHU2JwSEZkWU8xeEQ2RnFMVU1TYmM5OVlyMHBTbkFUdGI0SFlPN1Q3SmorSW5ZSnNCbGxmN1ZjMW9Vb3RQdTA0K2dDTDdtMTc1Q3NGaWVFSzQ2U0NmYmxOaG5PM1V2KzVoR2FUKzhsc0lIYnpDeE1IdnhaQ3QwZTMvMjJ4UW9tdjBxNGdobDZyeTZ1WThQZEpmL3NLUzk0c1plT1NPcDVtUi9WQi9GNkJEWjVZYXFUbnhHS2RNNW8vQVJUTWxoQytQd1Y0c0s2NVNkZjR6TXQ5dksyYjJTZU85eW1oemtWVVRrQVljRnFsQjVLQkw0blN0ZlZKUUZJSmUrdXhIeU16bTVsRUdwQ1U2Njk1RFJSNXF0WGxFaEgyR0E5b25weGljUE9IWE0yd3NEVlhSS0t2NTNvL1VhN3ovbnFNd29Fc3FBWmlIZXpEaDNFOGdRY0ROdHNrYzJPNjNVbE10UE1UZmpjaXdIaVVLN2RSUG1VQTIxZDZlRHpGcFlhd3VJOU4rWWY1Z0IreksvU2Y0a1BPT0IwQWY5bSs0L3d1dUpwaUdTK2NNM1Z4SmhqV091dmlsU3FYdUpEYUhwZWlJTGtqRlVJWVh6NGxpREVpWEZ1MGVsU21VUFlvMEZiWGpDK0RvRVc5RmdKNDRFYjg1aUZ4bXkxM2huTUIrVkNvSkhmQ2JVRTNpSnJZblJ0aCthNGhHZjNGV01hbE1mc3NQODl6M0NNbW5jMVpCdjllSno2YjJDSDAraUJNSjhqTkJEZmk1MklvbUUwTTRqS3RqYkhIMEgwUE5DTVFQMEJObmdNRktDVytoQmZQTUNYR0hZN29DUHZVVGIrZmp0WFBOdFdBOUFNa3dUZUpYaDExS2JRaEFGQjNRYmZFQVQ3eWl1OXRLbUIyTnZXOHVMRnRkSE5TeXlRTFdHLzQ5ayt5Y1pKRVNQR1k0RXFpQ3VuSWVMQXVTYk1CMFI5WGZLVHBGNjd2akMrTEwyNk1nc0puemZvN1cwYkZ5VHlqYXE0MTkrcVE3MFdWb3ZtM3ZUOXJqaGwzaXZReGorMnRFWUZhckZUbGJiTVJrZ21weGNJaXVzRExZSFQyM2ZxeEI1RTM1NHBUUlFaVHNIQWlZTmpBUmFabmdqQ0RUa2hCV3RLVG0yQTM0SDNOSWxobE1ObzNKZjVMcWxUT3BhYU9qcXhnbU55Y21ORHFIbjNFemF5T21sVjN2MnRsTlhCNFJEN2ZwRCtmUWIySmNqWGljR2J2YXU5cnpTVGRTbTNzSWloamY1cnJONTNHTE5rbXcwWllxMFc5MHlKc2JsSUNzQ2R0RmJuYThZa0V3WmpZTWtKRklnRTBCZmNRMkM2emZHalJ3Nk5nZHNLakRhSkllRGRERmM5aUVvMTd6bXdWb3hqQW5VZTh2YnNLeXloYTY0aVQ2S1doWUM0ajlsbG00SHJ5UmtQVzlLM01GVHd4RnR1bUlsbEZNZkZGdnZCMlM1MkcyQTNYbTNGQy9CbzBEbEd6UVNzeXZtU05DRWcwNXREV0pTL2NBS25NbEprTnZjQW5JVERjOVl5WEpyNllmbG9WNHBFdkFKQm4rMGh3RzNBOFlTREpvNGxkQWZ5S21pVGNodU9JZUsrZ1F2ZmRCWlZtV3VSeXdGN0Y4UllnWU0yR05FRGxhRXY4L1VWRU5VbFN1WmFEY3hpY2xCcmZpdDcwbm1SQ3JVelg3YkFFRmhiOGo4QTloQlVONjdKYm4xZzhWbGhxTVFQMVBFeWZSeUFISU1qelJtQ0p4OURCVDlraTNpZkxlTHN5OU4yK205VjdCSW0wMWlkRjZmZDVtRWZuRldlZ0ZkVytRY05FYlJFRVZYODFPakhaVUxXNGd3SnRDZjVCS0ZLQzFwTlQyQWlsUEEyNlhKSjhsMzFlK0JJM2xQWFNPYjN0eWJtN2hiL2Q1V1Y3b2ZLYmJZcWZKQktTOTJBNFFJdW13TkgyOGlSb2ZadmJqcndFUWNwMFk0M0toNnB2eWdEekNjOGVuTTREbWswZWtLT1o1RURKazU3M01zYkV3aVJCUmlubFpaWE1IUWtrTE9FbzJOTzlxajVPSnVQRWpXeW0wbmtXMW9HT3pCb2VaS0xwSGpvd29UbE9qKzROQlYzM1I5ZHpiMkVNQWsrOGplQjZ3WStiL3F1aHVHNmV2d2xmVGVBRnovSzNFTTZSRFk2NkR4Q01wNmpoR2ZCaC92NXVJN2hoY1hRT2g4WTZvTzBRUnUrZ2VUQU9FSGE1cUQ1akk2ZTBzTGY3NStoV2R4bjlSVC9pYjlNMHd2M3JJa2EyK2F5c2kzZ2JmT05hK1d0eHBnQXg1Nmt4SzVaRzFmai9XanRpQVAyenJwQkdIaVgzOXp6U250cUQ5dVdKWXlGeGdmNCs1emQzMldIREFlL3lpTkFDVTdkT1hHT2dieFBOOGRHU0FEeGFQRnJpT2ZwR2NTRWoyRXp0Q2ZGZ0xCOGh1YzlEeWtsQnpVSVN1RnhFOGlidHpnQVBYdmJuV0czVFQ4Q3JnQ284dTFZd0I1ZVphN3BNRU5WMjNtdUNzU2VzczdmQmxLOU1qZ3pWd2NmbEZqb053c05UbzY4a3J3TlNwUTIxeE53MHRIVktYWk5uZjBoWVo0SEJYQjJaWno0Y0ppSkJkTGVJSjl3OHozbFZ4Z1AvdFZjYUdkcmN4eXFUVXJESVdXRnhyVUlEcHM2cHVhRGVYWXNOYWJ2akxOanZOUEhSb2x2NmlUQkRWSERZUGJCbk1PWjkrRkdzVmJYOVhNK0JrVkp2WHZ3RUltNzRROXpJSTQxdXpaMTE1d0llc2RBd2pmZVpoQkJrQU0xVG8wU0puK0N3eXl3dmlsZFg1cGpJZmpqUmRHQWVaRkt3SmRaUXViZlRJQ0dWeUV1eXAxMFhia21ELzIrdUJEV3pmZVFyMC9oZkxVR3RLZ3pIQWdDbkFQZHJCVjEwMGpacTl3SHpDUElxSjJTZDVBbjhOL3dPQWl1MzJQUDJFdWsySk9OZlI5SlVCbWxlMmQ3TFkvRXhTVGxXQ3JQQS9sODJhaER4VmFpeERqYUptNFdGbEhLL1hmM1pScVVNUHRXZ1d6WTdseHgzT0hUWUxDMHNWcjdsa0RrUkluVmUzTUtlN1h5NTdkeTBwS0FRZDdrVGtidXJXRVJLL2plL2dBWDRxYk9zVS9BZzRVb3BJNEY5MlVBV0tMNXQxeURmajdTZGc0eHFXdEluTzdHQ3ZtK0FuQTB2WE5GL3U2K0lmTGlZSlNvNUZsWG56VndpeFQ1U2c2b1FwYTZQdjNkT1ZuMkhJc2JHUVF5OGFzTGU3STl4R2E5SVkyL29hOWR5K3E5Zk1qOFYvUXEyK2NNUHBMVEM4OWpvSWNaNmxTOGJDNkgwbTRNZHkvZjcrcmVEL1VhMzU0R3ZwVWxvWk9sN2xEZ08vSlpSbWd1M09yaWRxMHZwNHMvMEJ0WFk2RUhlMjVraGpPWTY3VjZKOUlGQTEzOHFvVUdGcElMR2lFQm5HSU43SWZHTllrR0FzZ01tTUwwMW9iMmhvMGhXUnV5aHo3Tk9ZQkY3M0dtTld0czlMM3hUTEt0RFBsdGFvYTYzZWo4ODFYQU8yVFBYWmh2aERYbnkxSktjS2I5QkZoRnBtYnd6eHJXaFBYK0pPbm5LN2VzdHc3azZKVGw0RzNpTUNRalJRbVpramxiTFEyOVkxUVpXMzBtUFdyRzhoMkc0VEZXWk9PaHpTUU1TYTJVYkJubWo1dVpwRzczeHN4aVZzOGJnMTl2SldPKzBSOXVqc3BFSkRQVjdReTZjMWFWcXhNR21Bd1dncTQrakpIVTg3aGxKbkxMK25wNzdJWWNXeURXblBUcDVnaVdxck9hdW1YNUY0T1pTQnJjZHJMSHV6WERQMnQ3UEw5aFhaSWR1UjM3a0dtRzd4NHA0ZGNmYWo0cWpRdy85aEpqRDdjUWRVUmlhSGRqclBTTnp1KzJyUCtzNmRvTzNsdk02bVc3ZDNiYUhpODEvZTBZcU5YaVgzeHVncDNaNm5sRDV5RjNtUGZHbEQydGRWYmM2RVIrcE8xZUVyY3pZM1k5bG5jMDBWNWFyZmRZMm1KdEIzMEJtZG5TZXJhYWZwTFdyUGFpM3pETmU5enBUcDBlYUNQcEFxSzByQnRocTZ1cXBrOTBpOUdlZFpaL1hCdUNiaGlxOUc0ZjVjbDV6VWxIZjI0MGROMHYvZHdZZ3JtNjZ0TXd3NHFQL3F0ejNTYXJTckMrYXdZdk5aQkJSZ00yMzFJelZyc3RNOW5wckNib1dEUDB4M2ZxVEZWeUROSG1jT0hvK09qTGRNOXZ1Y21XM080ek40NndIdDM4V2N4Z1RtZUdydWxFQnA2aEg0YWtPajlibDNXbjFXY2FaT0ZlU2ZpRDRkaS9TcGhQSXU3WmovZlgraDBQNmNKRzdNdkRYR3pmS1h1VjJiOHF6MmpTRnNabGZGaCtENkdmTHh0M3lwK0U5ZDVZV2l3dzF0NkFHdFRUU0tnVjY3Mkl5NWpWN1I3clpBOWhUZGpvRXdsWW9NQjZlNmNmdVpkZ1pqMWdhZmU2NUZLbnFPLzVoYVpQZHZxTW4vWDlZMHJKdkE1cmV5L0hUdFVhd0Nyb1g1dDZXUkRHMERydkdhTnJyTDVzR09PWmpwTmZyblVWYmxjeTEvckowSDY5M2pZSC9VRk91QWpLTWs3RGR3MlpQb2JUTzJXSHF4UzJoY21WUyswMVNCMFNXUVhrREx5d2g3QUNKVGlHWnkycUJ5NHFBWkdCaG5VSk0rbDFTaFRnN282N3JMb3JxU0JjaGJPYVhUdHdaUSs0OWVkclNobE9MdGM3VFhvakI0dCtTYVNyZyt1K3BBTkJFa2xpd1FEazdtdDNBa3FSZ1pKT3dpNjRXcXEvTW9kUzFWV0N6QTJUQ2ZTNnJ2WTg5UlRpZlhJV25KNjB1amszWnZUWG9YV1VuY0d6cERmSWZYbEtYVmY3dExRU0N6Mlo0UDJyZ2g0QTdZc0hvZHN0VGY1Q1NMaDhjN2NmbDVCdy96UklRaDI4aEI5N01SeHBrcGlYelhDOC9YenlTdHlTTExacy8vNlNyQ2tyYit4WExYbUJWeEthYS9WbEhMdm1DYzVDRXhlYXBxV1ZuaVR4c2xIYnE4KzB2RDNYT2xsWS9iaExKYVlZMDR0MWxaNG5tRmxIblBDNUtQSWZtZXY1NlVnZTE4OEg5VjJ1bTd0ZGR3K3VsK09NRitpdlQ4Nm1rNXhzZjVhL1N6U0JMSFRQd05rYW50TzlkeUhQMDRiYzlRSkhzakNhcldvMDMvZXArOHRhcVpDMUlLZDZTSkxHRWg2OXNUQ2g5NEdnRzJTN2w3bit2cENuRDBrcSt3L3FiZWtINGsvWG81ZmQ0WjBEYjhhUkV0MkEvZm15TzY0eG9NeVJjdW53Q01MTkdnM2w5SktnNnJNN3ZWNW9pVDZRcVhnN3QwOHlYMEtXNExadmlxakdKTE5BNzRKbzUwYUJmdWEvSUF0OXZSM1NUMkd0ZDA1QmtiTzN3eVJzcncvdkhhbW9TYnZ6MjZNaTk4TVVsTWFmR3pmQlZMLy8rV2xVdTdpQ082UCtHbmx1RVpBYnVIYTdPSTNMWnZUOUw3aEpLL0hpSUMzaGhaOFdvcHVYMVNFWWZTOFBWZkJwRktTdWg0TXAvZVF4S0FNRUYxbHBRWGxvUnQ5M0xpNzZiL3liLytIWTVDYkFBU3F6QTcyeEtzLzg3Z0UwbHJnbGloYUVid0wvOXZkbmdUM0tzWnNHdnllWkQyUHJPdmpqQjVnckdIQ1J1eWo0RCt2NmRMYy9zMU4rQ0lyMkRySi8vVFhhQjgzbys3djFmUnBsZVhCd1NRV2pWVllxNmVneTMvOGFwVmthalA3ODhlY1BXSVk0cjc5MnMzb0lVSmFpR0FkS1hzSmNGYy9wcG5RUFpaVjNYeFNSZXdqbVdWR3VLRk5oMVkyNm5lVWZuMFlvQXBLYzM1VkFhU3pFNldNTVhmbVM1U1c1Wk15TG9VY29qY1VzM2JYdmdoS1JkMmxRZnZZdmI2VVlCOURLNlB1SVBsd0ZaVnEwWldyMzhPVlFwVkFtTGVCV05UZElzblFUbFAyYy80QjFyOXMvVGdoWGZ0RDNtVXpHdnZLQzM0dW1LSU5rOU9lblVZZ3p6OFZFNklLZFcrRlNDNHFzT3BDUC94b2RnbjlYUVZHU3YxRmV3YVZvREpPTTRDSzVKQVBSZy8rWE1WbkdxUEpHMzBlSElJeUw4dEI4N3RmcUVPQUFCUDdUS0U3Y01IaXBNSDRoZEE4Nnd2N2hKa0NIQUpyNkY3bTBMcHdXYWdIM3NMWFNqTE13ak5NUWVvS0RPc0FnRHVrdWcrdlpVcmVNNjJDMW8ydllsMmpKSlYxamY5MXNrQit3L25Tc0c1VGxSQ294Sm9KemlGM1lpS05SUDZ5dW82VFZvblF4L3AxZUYwZUcrWHhNQTE5Y0tiQitjZGgzNE02NzY5VzlNeVpvTXMvODZkWGxmUFRaY0kzelExYkhmZ0JDMGE3YjZOTW92NW5hUTVDN0lEZC9qYnhEdGcvU2w3YU9KN0taUUVIMWkxU2xvSWxpRjhmbkFJVHh1b0FCV3dtMDI2R0NkZlFESEpRQlhNYjNWdmZRVFFDVmlSMTl0QjB2YWV2MzJzV3hUd1lHNDRmS3IrcWhYYWFQb0tyQklxMGgrMG12S3J4UmREbjVmTUl3ekdkbVVPQnZTL0FocU9QMjdyL1JwMUVSTE9LME9qMlRPd3ZiYVM4Q0JDZW9YdzRaWEc5TW41VnVTQXVVd1NHSlFSYXpWRDY0S0hnSkRqR29OcFNsMEQrNFJ2SFRxTXd3YUtwZXNRVzdYWUJBMWxiWkJrV0JYK0ViZFRZN3hkQjlVTGxVQ1lxSHVJeVJpNmUrbjZYRmM0cWJkd3NNS3ArZEFsU1Y3OVQ5NTZkUmxmdHVHV3pLZzFzR0lka3Rod3pqT0ExMThvSXE1cE9ldXJVYlk1aiswWGVXekhiWmtLMmpYWDM5NDlPb0tvSnBuazhQU1hhNENITW5IOWRiREZROTJmbC9EWTBnN0svckoxZENCZ3QyVVY2WENuMVFQNEFRRm1STllibmNNdlppSEpmTjcrM2xqcit6bjduSlRlVWZhUHBXRU45MjZDUDdRWFhNaDEzNGVuK1kvMkd0Zi94WGF2MzJYNm1WcDF2SUQ1SnNVUDlQTi9EVi9uMmcyNWQ0RXRndGQ5a2grVDNjQjRQNmhpWjU5S0ZDNlFUckZ6N3AyOXFQL1hmYXVtdjJ3WVRqMlB0eWNGTVVCWWN2KzNIeGhWeEpjdU1RM0xSUnZOZkd2ZnJBUFlLcS9wbkdreGdkc3YyM0QzdFFwRzcrcGZ2d0M2b09CNmowSS9mbi9WTHVJU1R1OCsrdEFiL3RUUnFERDNQZG0zdE9rcCtoZlhCb2ZhV3JPckk4U0lzbzNnMzFUTy9HdFVibDdpVC96SmRMS2x4V3hRY3VIVFdDWUhyaHdnS3cyUmREVGd1VCsyWnZUVStuWllzYy9XL3JOSU94Q281MC94eUNKQ002R3NxU2ZRaC8vL2p4NC84QkFBRC8vK3haVzIvYk9oTCtLNFQyVlhJU2RIZFJDTmdIUlZaVDQ5aXlJZG5wT2FnS2daYkdEamNTcVNVcG43aUcvL3VDMU1XU2IwMjJpMjRYcUI0U2haejVPSnI1T0VOT1RDTmhkRVhXaHIwelVsamhNcE1CYklnZ2pCcTJZWmpHT21OTG5LbnBTdkFSWnlURlVzOUxYb0pwRUNFSjgzRU9vc0FKR0hZMVlJbXRrSkFiZTlQNEtrdEtRV053RUt6a0NTaHh3MjVuOW52VHlERWxLeERTc0EzTHNpTDZGeFJxVVJzbGxOeEl5SXNNU3hBM0NTV0RMYzZ6aU9LQ1BBSlhwdHBvY3hmUlowSlRHNFhBTnlRQkowbFlTV1ZFYzVBNHhSTGJFVVdJNGh4c1ZCbVlVTklNYWN0dEZCbUhHVVBOWlhnSm1kQ2FDT0dpT0ZMVlk0UG5jZ21jZ2dReElPem16QXJueEFyTXBjVld0ZVFsS1VLRnhQU3NhZWZFTjQwM0l1TnU4TzUyOE82eWFJNHBYa05xTGJkSytpTmtlU1A3QkZrK0VFODN5UlBtVWswbWxGaDlPRllBeDVMeGdiWkp3U1VzTHhnRkttM2tOaC9kVG5MWUtKeWFYZzBJaHd5d09QMjA3d3ErcXprNndjWDF1RnNWbDMrRi8rY0xmeHN5WjNJLzh2eDVQUFREMkhWbTgwWGdLV0dWY3lxTVJzRHpuZnV4TjFTVEs1eUpzN01UOVJwNlk4K2RUd01sYWFHQ3BTRmtrRWpHN2FpeUtjY3llUnJYZTc0YTZueUhzcXpJTUFVclp5bllDT2RMQWxSR0ViVU9TZVMvQllrdTJ1ZTlGQnlFSW42TGFLRm4yTnFYWU50bG03alp5R2R5Uk52eERjNUs2SmhuSWNyb2tSdEhzOGUvbjNkLzRMbFQzeDJOdlhnMkhjYkJZdXlGOGRTUHc3a1R6QmV6dm83NzBSbjUzakIyL1ZFOEd5OGVSdjdSL0NJSUZLYnpvSDQrZWtFNG1tcVJMZ0dyaU1ZdFA3eTU1ODVIVXo4T3ZIbnd4eEVOdk4vZDhXTG94YjR6OGNLWjQzcWhFbEM1c0M1UWxkZ29uSSttOGZSVFk1dzc5VCtNSG82d2ZHYytldlJpLzhOY0dSQWV6UWJlekJrRjhYMHcvYzN6dFMvR3pyMDNqbi96dEUwcWM3VUJLaW1oUkJLY2thK1FYbGQvZE1hTEkrTFhva052N00yMTF5K1kwdGtZSjhvamZ6UlhYemxYQVFtMGV3NWJjZFBXK0o1T1pkRGw5ZXBmalVDejVuK1EwUGtTSndOY3lpZkd5VmR0eU9ENWZWWGlEcWsrSzRVRUhyQU12bDNrZnhYeUg1L0plWm1wckVJdHRNTUZlZUNzTElTTlBndElTazdrZHNBS29PS0pyT1NBc0M4bWFvNkdYWm1FVVFrdk1tRlVTSTRKbGFJanFJK2NOdnBjY0xJaEdhd2gvV0tpRGZDbEdpd0ZmTm1mckIwWmtYRzBWTUZTWVNMS1VsQy9talF1T2xCcmtDYktpSkFtK2xNbFlJMzdQK2EweGFIQWhGdGNTLzdpOTAvRTd6TWNndzFVMUcwb2xYREFFa3hVdEh4NkZVODdDSnFKSm1xNStXTkllVTlvU3VqNlY3NzlHUzlPS2hjRXNMSVBWTG9TWHhPZEJOYzhUakpvSDFGUkx2OEppYXg1ZnU2R2ZhTFdTYU5ITnFLZmg2VGRCTHBzRkk3eTZQTjdZZlV2L2JYV3I3di8vd3VGdTJIK1dlaU1pMEowbUR2RWtETWF3amRhVlpZNm9yeTFZWEd4bmZUTi9sUzNQNlNUM0k5b2Q3WDlxenBybmt1cm5hUjZobWtOenk3dDM4YUpyMDNGTFZFN1h5Z0tTTFNMUlhzOVA3bnFvOTJGeGZkS3RpeFNMQ0dVSEV0WWIyMjBpd3pPc296UTlVTFBSSWE5aTR3Y3Z5d28zbUNTNFdXbXh1NzJabVRJYmFIZUl5UG9hMmpnaG5xTlJWMCtxYWZIanpkeTVDMDhlUU5YWHMrWE4zRG1GYnk1Mm9mUi9ZOVc3Q3FQMUNOSUNnbnVVSWxRbFdXT2JzbmFma3FaMUVtc0d3VjF6Y0dFQWgvZ29zQThaM3pRM3BLV0lQRzVFR1daTXNSR0pkVzlUQXJwQWEvZ0xBZjVCR1h0Uy9sa281c2NKQ2VKdUNqRnFrUEwzZDl1Ny81Nk1QaFlUQ1FjRjlCdktiek5DZTMyMFgvMGNxOS9uaUFGSjB6NXdzMndFSlZNMWJ2UlliQVNUaVJKY05hSVMrQTVvZHJKRHh3bk1BTk9WQzh0WVRRVk5ucDMyd2dxN2JiRmhuWjlKek5obzR6UThtWGY0ckpNcFF3ZE8vUjVGeG13V2tFaTlXYjBXWmc4UVZxcWZXcEdScE5jOUp6M1FvUVVrYkUzZDVIeERGczk2TlpHTzJuS3FKalNiUHNOeGQ1aTNnc2twZHIxRjFXK05GYTMzRG9Rcm1wWDJxakRvODZleVBGYXg1ZkRtZ2pKdDRlQTFzbXd4Ny8rK2JaYU1NK3hLbXlmTzNLdE9RaGh2dTV5MzFMTldDdGo2NWlWc2lobG5NRUdzbjhRdW1KZFZLQ2JENXpsUGNXcWlUL0JSWFZrT04vajMvY3dldnFWUXQyMThxZDFsL0FnVVhkRzlicG90eUtRcGRWSytuV210NVZpODBBUlNmRnlyMDRFQi96YW9xWTd0dkJqSjR5SGpqZVorbVlGZmRoSFZ4VEQwZEJ6blNCMmZIODZkMVNuczlVKzJYTkNZbG1LYzJET2VEejlGSWVmUm5QM1l6eWZ4aCtuNFR6MncrdUdWS3B2Y1UzLzN6SW1lcVdycW9VZXBoTnZNaDVOUnZOTEt6VTM0ZytIRlpzaHRWMXpJc1VnaDV6eHJZbFNzaUZDN2V6SXVJdU1Td3M2djgrQ3FSdCt6NEpKVWI1cU5kWFVmVHZEbWlJK1VDQlhjWFYvK3p2QTlhbXl0NElxQ3YzTldyT3BMaWFtcWc2U0pTeXowZHlkbVlkc005UGxSQmVURGg0SG5CSUtRc3c0V3phbmxPcDVrcko0QUdtalhWV0ozdC9lM3VvR2lhcGRTbS83dFFmVWRFYTZHQnorVllMb1dheWV5RWlLTWpKMGFHNXYyL3Y2WWJwaVRDc3hhZi9GcXA2bUVydFZMN0tIZldnOTJxZ3FjbDFyU3VvSW45R0FNWGxwZWlHQTIrajJaTHkrKy9RbUVsemdKY21JSkVlZmpWREtXV0dqejg1NDNFbTA2c0dwU3NTK040K2Q0V1RrbTBpOUJzNG5FNFYvaFBGc0hqaXVWNzNYODBQSGphZVBYaENNaGw0SGE4T3lNb2VKS3RKbithRHk3WkpRS3lYY1JMa1NxL2gxODhTRXZHR0ZWSGVobXlXaCt3dktTczRxT0V0VzRneUFtbER0TUp5cVNta2psYW91SVZHUUY4d0FtV2d6S01oQmVrbGRzT1Q1SE1JRzh4dGUwcHUydnJRQWxXOU95MnZISjUxVEtSTTE0cTdpZG1SMDNWTmRLazl4T3U2NWdsWDdTVjBSYkRRa1hKOXN0bWNCYWZXTjF3M3JPZXlTYVFlSFhiUHNzdnVPcktMaTIzWTFZRm84TWs2K2VNcGQzV0RkUnpTaWhtbmdvc2kyc1RyRnN0U3dqVVJnWS85dkFBQUEvLzhEQU1GQWx0QUZoQUFB
kind: Secret
metadata:
  labels:
    createdAt: '1798278256'
    evenkeel.dev/owner: 3d30ddc0f3d60690c948bf0804bda3b1
    modifiedAt: '1798278256'
    name: istio-cni
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:16Z
  name: sh.helm.release.v1.istio-cni.v1
  namespace: istio-cni
type: helm.sh/release.v1
---
apiVersion: v1
data:
  AMBIENT_DNS_CAPTURE: 'true'
  AMBIENT_ENABLED: 'false'
  AMBIENT_ENABLEMENT_SELECTOR: |-
    - podSelector:
        matchLabels:
          istio.io/dataplane-mode: ambient
    - namespaceSelector:
        matchLabels:
          istio.io/dataplane-mode: ambient
      podSelector:
        matchExpressions:
        - key: istio.io/dataplane-mode
          operator: NotIn
          values:
          - none
  AMBIENT_IPV6: 'true'
  AMBIENT_RECONCILE_POD_RULES_ON_STARTUP: 'true'
  CHAINED_CNI_PLUGIN: 'true'
  CURRENT_AGENT_VERSION: 1.30.3
  ENABLE_AMBIENT_DETECTION_RETRY: 'false'
  EXCLUDE_NAMESPACES: kube-system
  ISTIO_OWNED_CNI_CONFIG: 'false'
  NATIVE_NFTABLES: 'false'
  REPAIR_BROKEN_POD_LABEL_KEY: cni.istio.io/uninitialized
  REPAIR_BROKEN_POD_LABEL_VALUE: 'true'
  REPAIR_DELETE_PODS: 'false'
  REPAIR_ENABLED: 'true'
  REPAIR_INIT_CONTAINER_NAME: istio-validation
  REPAIR_LABEL_PODS: 'false'
  REPAIR_REPAIR_PODS: 'true'
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: istio-cni
    meta.helm.sh/release-namespace: istio-cni
  labels:
    app: istio-cni
    app.kubernetes.io/instance: istio-cni
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: istio-cni
    app.kubernetes.io/part-of: istio
    app.kubernetes.io/version: 1.30.3
    evenkeel.dev/release: bba0b0f0cfe88be5e77bd4b9c0710389
    helm.sh/chart: cni-1.30.3
    istio.io/rev: default
    operator.istio.io/component: Cni
    release: istio-cni
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:AMBIENT_DNS_CAPTURE":{},"f:AMBIENT_ENABLED":{},"f:AMBIENT_ENABLEMENT_SELECTOR":{},"f:AMBIENT_IPV6":{},"f:AMBIENT_RECONCILE_POD_RULES_ON_STARTUP":{},"f:CHAINED_CNI_PLUGIN":{},"f:CURRENT_AGENT_VERSION":{},"f:ENABLE_AMBIENT_DETECTION_RETRY":{},"f:EXCLUDE_NAMESPACES":{},"f:ISTIO_OWNED_CNI_CONFIG":{},"f:NATIVE_NFTABLES":{},"f:REPAIR_BROKEN_POD_LABEL_KEY":{},"f:REPAIR_BROKEN_POD_LABEL_VALUE":{},"f:REPAIR_DELETE_PODS":{},"f:REPAIR_ENABLED":{},"f:REPAIR_INIT_CONTAINER_NAME":{},"f:REPAIR_LABEL_PODS":{},"f:REPAIR_REPAIR_PODS":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app":{},"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:evenkeel.dev/release":{},"f:helm.sh/chart":{},"f:istio.io/rev":{},"f:operator.istio.io/component":{},"f:release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:16Z
  name: istio-cni-config
  namespace: istio-cni
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: istio-cni
    meta.helm.sh/release-namespace: istio-cni
  labels:
    app: istio-cni
    app.kubernetes.io/instance: istio-cni
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: istio-cni
    app.kubernetes.io/part-of: istio
    app.kubernetes.io/version: 1.30.3
    evenkeel.dev/release: bba0b0f0cfe88be5e77bd4b9c0710389
    helm.sh/chart: cni-1.30.3
    istio.io/rev: default
    operator.istio.io/component: Cni
    release: istio-cni
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app":{},"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:evenkeel.dev/release":{},"f:helm.sh/chart":{},"f:istio.io/rev":{},"f:operator.istio.io/component":{},"f:release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:16Z
  name: istio-cni
  namespace: istio-cni
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    deprecated.daemonset.template.generation: '1'
    meta.helm.sh/release-name: istio-cni
    meta.helm.sh/release-namespace: istio-cni
  generation: 1
  labels:
    app.kubernetes.io/instance: istio-cni
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: istio-cni
    app.kubernetes.io/part-of: istio
    app.kubernetes.io/version: 1.30.3
    evenkeel.dev/release: bba0b0f0cfe88be5e77bd4b9c0710389
    helm.sh/chart: cni-1.30.3
    istio.io/rev: default
    k8s-app: istio-cni-node
    operator.istio.io/component: Cni
    release: istio-cni
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:evenkeel.dev/release":{},"f:helm.sh/chart":{},"f:istio.io/rev":{},"f:k8s-app":{},"f:operator.istio.io/component":{},"f:release":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:annotations":{"f:container.apparmor.security.beta.kubernetes.io/install-cni":{},"f:prometheus.io/path":{},"f:prometheus.io/port":{},"f:prometheus.io/scrape":{},"f:sidecar.istio.io/inject":{}},"f:labels":{"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/managed-by":{},"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/part-of":{},"f:app.kubernetes.io/version":{},"f:helm.sh/chart":{},"f:istio.io/dataplane-mode":{},"f:k8s-app":{},"f:sidecar.istio.io/inject":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"install-cni\"}":{".":{},"f:args":{},"f:command":{},"f:env":{"k:{\"name\":\"ALLOW_SWITCH_TO_HOST_NS\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"GOMAXPROCS\"}":{".":{},"f:name":{},"f:valueFrom":{"f:resourceFieldRef":{}}},"k:{\"name\":\"GOMEMLIMIT\"}":{".":{},"f:name":{},"f:valueFrom":{"f:resourceFieldRef":{}}},"k:{\"name\":\"NODE_NAME\"}":{".":{},"f:name":{},"f:valueFrom":{"f:fieldRef":{}}},"k:{\"name\":\"POD_NAME\"}":{".":{},"f:name":{},"f:valueFrom":{"f:fieldRef":{}}},"k:{\"name\":\"POD_NAMESPACE\"}":{".":{},"f:name":{},"f:valueFrom":{"f:fieldRef":{}}},"k:{\"name\":\"REPAIR_NODE_NAME\"}":{".":{},"f:name":{},"f:valueFrom":{"f:fieldRef":{}}},"k:{\"name\":\"REPAIR_RUN_AS_DAEMON\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"REPAIR_SIDECAR_ANNOTATION\"}":{".":{},"f:name":{},"f:value":{}}},"f:envFrom":{},"f:image":{},"f:name":{},"f:ports":{"k:{\"containerPort\":15014,\"protocol\":\"TCP\"}":{".":{},"f:containerPort":{},"f:name":{},"f:protocol":{}}},"f:readinessProbe":{"f:httpGet":{"f:path":{},"f:port":{}}},"f:resources":{"f:requests":{"f:cpu":{},"f:memory":{}}},"f:securityContext":{"f:capabilities":{"f:add":{},"f:drop":{}},"f:privileged":{},"f:runAsGroup":{},"f:runAsNonRoot":{},"f:runAsUser":{}},"f:volumeMounts":{"k:{\"mountPath\":\"/host/etc/cni/net.d\"}":{".":{},"f:mountPath":{},"f:name":{}},"k:{\"mountPath\":\"/host/opt/cni/bin\"}":{".":{},"f:mountPath":{},"f:name":{}},"k:{\"mountPath\":\"/host/proc\"}":{".":{},"f:mountPath":{},"f:name":{},"f:readOnly":{}},"k:{\"mountPath\":\"/var/run/istio-cni\"}":{".":{},"f:mountPath":{},"f:name":{}}}}},"f:nodeSelector":{},"f:priorityClassName":{},"f:serviceAccountName":{},"f:terminationGracePeriodSeconds":{},"f:tolerations":{},"f:volumes":{"k:{\"name\":\"cni-bin-dir\"}":{".":{},"f:hostPath":{"f:path":{}},"f:name":{}},"k:{\"name\":\"cni-host-procfs\"}":{".":{},"f:hostPath":{"f:path":{},"f:type":{}},"f:name":{}},"k:{\"name\":\"cni-net-dir\"}":{".":{},"f:hostPath":{"f:path":{}},"f:name":{}},"k:{\"name\":\"cni-netns-dir\"}":{".":{},"f:hostPath":{"f:path":{},"f:type":{}},"f:name":{}},"k:{\"name\":\"cni-socket-dir\"}":{".":{},"f:hostPath":{"f:path":{}},"f:name":{}}}}},"f:updateStrategy":{"f:rollingUpdate":{"f:maxUnavailable":{}},"f:type":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:16Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:currentNumberScheduled":{},"f:desiredNumberScheduled":{},"f:numberAvailable":{},"f:numberReady":{},"f:observedGeneration":{},"f:updatedNumberScheduled":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:16Z
  name: istio-cni-node
  namespace: istio-cni
spec:
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      k8s-app: istio-cni-node
  template:
    metadata:
      annotations:
        container.apparmor.security.beta.kubernetes.io/install-cni: unconfined
        prometheus.io/path: /metrics
        prometheus.io/port: '15014'
        prometheus.io/scrape: 'true'
        sidecar.istio.io/inject: 'false'
      labels:
        app.kubernetes.io/instance: istio-cni
        app.kubernetes.io/managed-by: Helm
        app.kubernetes.io/name: istio-cni
        app.kubernetes.io/part-of: istio
        app.kubernetes.io/version: 1.30.3
        helm.sh/chart: cni-1.30.3
        istio.io/dataplane-mode: none
        k8s-app: istio-cni-node
        sidecar.istio.io/inject: 'false'
    spec:
      containers:
      - args:
        - --log_output_level=info
        command:
        - install-cni
        env:
        - name: REPAIR_NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: REPAIR_RUN_AS_DAEMON
          value: 'true'
        - name: REPAIR_SIDECAR_ANNOTATION
          value: sidecar.istio.io/status
        - name: ALLOW_SWITCH_TO_HOST_NS
          value: 'true'
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              divisor: '1'
              resource: limits.memory
        - name: GOMAXPROCS
          valueFrom:
            resourceFieldRef:
              divisor: '1'
              resource: limits.cpu
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
        envFrom:
        - configMapRef:
            name: istio-cni-config
        image: registry.istio.io/release/install-cni:1.30.3
        imagePullPolicy: IfNotPresent
        name: install-cni
        ports:
        - containerPort: 15014
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 8000
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          requests:
            cpu: 100m
            memory: 100Mi
        securityContext:
          capabilities:
            add:
            - NET_ADMIN
            - NET_RAW
            - SYS_PTRACE
            - SYS_ADMIN
            - DAC_OVERRIDE
            drop:
            - ALL
          privileged: false
          runAsGroup: 0
          runAsNonRoot: false
          runAsUser: 0
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /host/opt/cni/bin
          name: cni-bin-dir
        - mountPath: /host/proc
          name: cni-host-procfs
          readOnly: true
        - mountPath: /host/etc/cni/net.d
          name: cni-net-dir
        - mountPath: /var/run/istio-cni
          name: cni-socket-dir
      dnsPolicy: ClusterFirst
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      serviceAccount: istio-cni
      serviceAccountName: istio-cni
      terminationGracePeriodSeconds: 30
      tolerations:
      - effect: NoSchedule
        operator: Exists
      - key: CriticalAddonsOnly
        operator: Exists
      - effect: NoExecute
        operator: Exists
      volumes:
      - hostPath:
          path: /opt/cni/bin
          type: ''
        name: cni-bin-dir
      - hostPath:
          path: /proc
          type: Directory
        name: cni-host-procfs
      - hostPath:
          path: /etc/cni/net.d
          type: ''
        name: cni-net-dir
      - hostPath:
          path: /var/run/istio-cni
          type: ''
        name: cni-socket-dir
      - hostPath:
          path: /var/run/netns
          type: DirectoryOrCreate
        name: cni-netns-dir
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
status:
  currentNumberScheduled: 1
  desiredNumberScheduled: 1
  numberAvailable: 1
  numberMisscheduled: 0
  numberReady: 1
  observedGeneration: 1
  updatedNumberScheduled: 1
