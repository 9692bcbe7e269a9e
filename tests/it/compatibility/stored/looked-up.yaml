apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 2
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:serviceAccountName":{}}}
    manager: test
    operation: Apply
    time: 2026-12-26T09:44:11Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:11Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:11Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:colour":{}}}}
    manager: test
    operation: Update
    time: 2026-12-26T09:44:11Z
  name: looked-up
  namespace: shop
spec:
  adoptionPolicy: Never
  chart:
    name: lookups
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
  values:
    colour: red
status:
  chartVersion: 1.0.0
  conditions:
  - lastTransitionTime: 2026-12-26T09:44:11Z
    message: revision 2 is applied
    observedGeneration: 2
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-26T09:44:11Z
    message: all workloads have rolled out
    observedGeneration: 2
    reason: Ready
    status: 'True'
    type: Ready
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:11Z
    generation: 2
    manifestHash: sha256:9dfffe818fa1a08b2abce7ea13c523e3b1fafbabdb8e3f3565844016092fa86b
    reason: SpecChanged
    revision: 2
    status: deployed
    summary: ConfigMap/looked-up changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:11Z
    generation: 1
    manifestHash: sha256:cfc9cc91a295ee35ccdf7c1b41d1ce263a77f1ad753b05ca903cb3b01e829610
    reason: Installed
    revision: 1
    status: superseded
    summary: Secret/looked-up added, ConfigMap/looked-up added
  manifestHash: sha256:9dfffe818fa1a08b2abce7ea13c523e3b1fafbabdb8e3f3565844016092fa86b
  observedGeneration: 2
  revision: 2
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xYWXPbOBL+K1N4lkWCOEjozSMnG09lEo+U8dRmKw84GhLWFMEBSTkel//7FkidtuR4d+eN7G40Gl+fwCOyPqxkiyZ4hPx9BQFNHtEi+K5GEwRrqO4AyrGBNRqhO1cZNEHTpQztDEqQDaARquQKmlpqQBPULH29IaEJKr2/A3PR1ehphJqlDHF11AMPaIJULhkXgHMAlWlbmFQYLXGaE8lJIYxKhSApphwrrQgThKaCyYJZQqxOLUYjBFUbHDRo8q9HFGDtGuer/iQBZBM/0XXVtLIswaARkrp1h0Q0QguoIMiBjEdoJStnoWk/yGbZn0ZmjE+01UJrgWUmGABhWhuba6woNlhDxonMc4ulyRlRKdNSpEQrolIMRSY4TlG0R/tgrtwCmjYevVBQKEI4UC6tUiAJYYxKzrkxWrLCcpsLo3NDea5zaSBVxBQgKKFGpxyNkI5OuIUwHBnhcTqOG0VPoizN+AXOLjL+JRUTSicYjzMuClIQkX1FI9R0q5UM0Qlz0AHaZOepn6QxYEY/TX1l3eJXWT9nxdVxjY6rP/l26apFNMfXD58tmlRdWUb9WgNE6UkbOhihrqqDX0OFJlaWDTyNDv2VHfhrXoOeLmW1OPbY7/UiSAPPPJad85gw1loocGEllmmhMqk05CAx0SwjQBS20iqpjCqAWMI4KyhNMU9FZmXB1UuPpSQtMoILnQEvCBMU8+hBzbjROc6xkJZawo21hTWmUJhrZVXKNWdEqDT9HzxWpKzIOSvwscdOeUbvEPsbfPNthFxVd20TK0FTg0YTxDWjxhBIscog1amWEpg2wjJFIOeaa5XlljAslNUFz63JdY4t0SCsFFnM1QAG6tJH03AmgWRaYdBpZlIMRhJWYIWzXGMLQFRqNCMsz8BwJW1GRJ5hmRJTZICzGP5rWXYx8RGXucotlbLIFSPCpDbVNJNcKZUzoYmmRS50xiyxFAQVjAEjlqYZy8AUym4dsw8ew9NMUYU1L4AYSXhmCBfWMiOEMVRQSVKa6zTLaa4o1jwlIidCUZMrRhWLxa52VY8eRJgRz7FQOGOc60KkhGY214JpZQXLLKWaWq0VITkFzmymSU5TRTA2QgAxVLBoY+n13ZlAyQvKC15kRQyUFaw8mjw+jY4TzDXbFNp43d9Xn9W/QQ9uTjZ1INbvfVxFjqzdPmbX0ZFGtjJyatk0976v6V+yX7IZ/o3O/mDdnHx6f/uPr3e35dfpP8ufq98/zNoIyaZ5DBv1hrZyq0pWlW/7pO6tiazxEsrVuFkmYWg0Fy96yui83FE7ehohHaDX/sWtoGnlqj6NZMSvlArK3gpZ1+O7TkGooIVm7HyykpVcgLlQMYg/QLmKLeigRW5tiCGeg81ZCixNqRSCM0IAaFYoo1IjJI9WbdS9d1CaoYe9BNv2zC8PdVQ6SN7u6bc4GmonWxztZO+Ux6enEbKTQ5jt5BnQA/sM1DGGXhHYYLzZZg+bnbwO3KD2NGyPT09R3SAeDgYQNEK+3tV9dFnX5QMaodb1MXHSlbGOnYiZE9NKgMZ3QcMe+ozHnOtcDNisULkRxFwwndMLKrS4UKmFC2ppSvOcF2CK6M128NHnWv7ZAYrHiNt2dQ/Krmj/1GdY41fgK7iAsumLWFoIig0zsd4IW3ChrCiowrlOLUhJiiI1WjBLCY/zUoYzmRXM5IoCBmP6khMRPwyeMaFjEvvLLqZijCFpVq6JfwEWrmkHSMd3Re+nPuR+IJH82sUIqhZ/gFp6fzccrdv45sfLb2XpTK/gcit540unH/6ftT+7ygzN7u0qztlfO/jeQtUjdgzMaU4y7ZrWr2abKLoC6yq3V3Ye53O85PLmeg5h7XQceGRdN9sF/Vcy9VUbfFlCmG1L/J55JWHlq3lfYne0vvGuoDokzqAunZbHknMty4NNk3krW7BduZHq2iVUrdMnDnOGlcyhtPOu7zTRWrh/TfiLv4PqSMwH99fp3U5wko9ey3Kz26XW0DQ/UnZo33+/YtaV8IYF59T7RsvSVYvdoQ4IyYeoyletLG+8udzwIDwXzF4QXlmpZKuXw27bz2QafPWLV4ek4VdDaJ2NToLjPDjNSKZ78twtKlctZvBnF8fnOIL6YFz10pOnGcnHzd3SuEb7NYSHo0UnqMm7ytTeVe28HNLmqMGssSzrpcTn6MmzK20Uao8P/ZyUvIuE2IlLf6+HjBzL2jUQ1hCOlv5AInlf+vu5XsJKvkH4JjgfXPvwEdZQPq9dFbT3Pty5anFkwClycn1zaUyApjkrUC3ewJ6W8rzMp4G4q+8nhTalbnp9NYsi3sCx8UeEZNZVsetvt6171YPk7ju58ebKNaGrIy4/d2bRl6+gpB6fLyqvsZNp2TUthJnvy+NbRfdt6dUVb9H6TN2m2Rwf4AUxuYIe2g1YJwS2XWtaSrd6g8gXWNWlbOF10W0SNtKVw9zmw87Ml8Tkummdn366Psndpe451tFyvQTTxUp4BM0p8i6VtvA0rQ9ycYzpC1oynV9fBbfu6+lJ7iffP1Sc5M0H4lTWUrv24aTYVuacVcmtL7sVXLat1MtNU39FKDjVtbDL0/5Ua5zsY6mfKFa1r6BqY7/vBrFkN7MOv9sCu+Fuy1//6YZ3mv7vo1u5dhbfI4b/T7uBe/gd0Nl83QT//eFzn6YbvTdxVm1aqNrhBKep23Adcn33MWByrM+bd99BP6fd+NC+9+FeBvOC9dImbw7ifj87RZH9MLZlDSnwW+fbWM8Phqq+1m1uv/u6d/RzqbXvtrhuaC/t2YxJQ3P91t/lL2sXx/tvI7T8e1/CnkaoDn7oBJNHFLp4u6DxisILrqhkyrA4g8RRemPB0Cr7y0Z/T/sW35jc8OYaQ254ZxohK13ZBdg+TNXBq80FbyAs3Bqq3+vh9ym+SkXFPr6CPaJ9eL54tIhX8xgT5x41Bn7/LBDv3fFFWi+7UEXrn/4DAAD//wMAdckcWREXAAA=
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
    time: 2026-12-26T09:44:11Z
  name: evenkeel.pin.shop.looked-up
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  password: T2J2R1Q4RW5uS3NFVGZkVlZCYlBnUHRt
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: looked-up
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 17ef750e5004a996533ee428bdb0d9a6
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:password":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:11Z
  name: looked-up
  namespace: shop
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVUTFFRcURNQlJGMGEyVU40N0ZSQkhORGpydnFKTVNraStHeGlUa3gwS1I3cjNvRGpvOTNMc2ptcFdnRVZKNmtXdTJESEVTWjJNUDV5VWQ5S2JDUGtWb0tlRGpuS0IzY0RWMTQ2UFpNaFVtUnc0Q2p0Z1duK3RaNHhhNW1oQXVOcTA1VUNVSXpMNXdmVHJLSVgzSVFVTzFhbWlrYXRSd2J5ZmQ5MXJLcXhxbXNSdTdTVDBnRU14ZncxZkFMcVpVNkI4QUFBRC8vMlNTVzIrak1CQ0YvNHVmb3k0eHBSV1I5Z0ZvSVU1U29vUUVZNi82Z0RFQmd3Mm9YSEpUL3Z1S2ROdDk2T3VNNXN3M2M4NFZISVJNV3pENzh6NEJzazVLTUt0NktTZEFwVjNNNHk0R3N5dUlHeEdtSDYyb0t6QURBd1FUVU1VcUJUTWc2N3JzbXhaTXdQRGRuejVvRHhxNFRVQ2I1S21Ldi9TNlZEVXk3dTZycnVCVEdhUjYyeUZuTzNENG1LMExMV09lT2NSNmVFVE9BcjRGS0VQU2wwUmZTTzZnYkNVWGtubGhuc0I5djFOdVJ5UC9TTEF2a1dNRUZKOGtpWHk1S28yYzRYMTJpTFFsaWV3bVZPRTVnWEpnUlozeDRuVVpROW5UbHpyYnc3QklWS2c1YWlxNTU1WWsydVpyWVQrelVYZFhaNm5lL3R3WDJPWWhzRTFIYlhQdXZUNDV3c29Tejcwa09oOFN0WGxDOCs0WmVkdUduaTFCUFZjakkzOWw1NG51NjB4ZmxFaFlkYUxjbnI2NmJlTGwrYTRLTy9TQ05EUS9acVFnR3NWR3NReXNrdW04Ui9PcDZRaXRXMjJhUFBFa3B0SGlFbU96WHdzYnZtMmFqeGdiNVZyWUx3d2FLc2JjSjVHMVpEalVDUDVrUS9PdUozZ3F4NXZTczlYdlZkaFM3RjVvWUt6SCtxaVA1dHJ5enJtcmw4aXhDd1pQQTQvUTV4Mk9nUWsrVFduMDFoTm90a3dQenlNbjlVSkZvckRsamlXSU9rMXBnTzYvUm81OXBwZzNERDcrbTg5YkJzMFBIbGtacXNnSkNVdHNvTmxUSmFzZGRvOUkvR1JLZERzbmNKK2h5aDhZRGdlbTloM0Zwd3VOM3NReU1PNGVyYXFGcEtPZndqWVBtenBEWHZnWVI3NUc4ZGYvallFN1ZrM3g5TWpuWmJid1RKMkpNanM0OW9salU3dDd1S2wvLzAvd2R5eC8xYXhJazY1OU9NZEtndHY3QkF5eDdNZTRYbSszdndBQUFQLy9ySTdkU2dNeEVFWmZKY1RicnFWVmIzSnBRVVZRY0tzcmxvRXkzY3kyY1pPWmtCKzFTTjlkV253QUw3ejh6Z2VITTlFQjJRMlVpemE2YVJyZ003V1Vtbm95eW91TU5lWnBvUkE5RnNwVDJieFRYL0w1SG9NSHh1ZzZTdGtKRy9VeEF4NGRXNk9XMUNjcXdJRUtXaXhvMURkaitOV1JiV3BVQitEVEE2eFV4SncvSlZtam51ZjM4M2IyZE5tK1h0WGx4ZU5OZDdzYU83OWF2UGxyZnJsckMvQy85QzJFQjdkOXdQam54RjY4MUdUVXhsYzY3a1RiazVNbGxkMFIwSmZMaGF4Um9BZjBtVUFEQSt1SnhoajlmaDJvN01ScW8vdU0rdkFEQUFELy93TUFoaHBENVhZRkFBQT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798278251'
    evenkeel.dev/owner: e7aa132a02e6ac366be2c7ebc8758ead
    modifiedAt: '1798278251'
    name: looked-up
    owner: helm
    status: superseded
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:11Z
  name: sh.helm.release.v1.looked-up.v1
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRUTHNRNkNNQlJHNFZjeC8xd01GTVJ5Vng5QlhWaE0wMTZCQ0xScGk0a2h2cnVSd2RYMXl6a3JaajB4Q0tOekQ3Ylo0aUUyaWw2YnI4ZmVmZW5KSVE1dUJrbUJZYjQ3MElxWWRGb2lDSmI5NkY1c0lXQTVtakQ0dExXNCtpNW95enZqSmo5eVl0cWRQWnRUcitkdXErOURpT24yMndreWwzVld5RXpXbDd5aHFxS2kyTXU2VWFVcUc5bENZTlQvQjVVZjFMRStxS0xGVzhEME9pVFFCd0FBLy85a2tsdHZvekFRaGYrTG42TXVNYVVWa2ZZQmFDRk9VcUtFQkdPditvQXhBWU1OcUZ4eVUvNzdpblRiZmVqcmpPYk1OM1BPRlJ5RVRGc3crL00rQWJKT1NqQ3JlaWtuUUtWZHpPTXVCck1yaUJzUnBoK3RxQ3N3QXdNRUUxREZLZ1V6SU91NjdKc1dUTUR3M1o4K2FBOGF1RTFBbStTcGlyLzB1bFExTXU3dXE2N2dVeG1rZXRzaFp6dHcrSml0Q3kxam5qbkVlbmhFemdLK0JTaEQwcGRFWDBqdW9Hd2xGNUo1WVo3QWZiOVRia2NqLzBpd0w1RmpCQlNmSklsOHVTcU5uT0Y5ZG9pMEpZbnNKbFRoT1lGeVlFV2Q4ZUoxR1VQWjA1YzYyOE93U0ZTb09Xb3F1ZWVXSk5ybWEyRS9zMUYzVjJlcDN2N2NGOWptSWJCTlIyMXo3cjArT2NMS0VzKzlKRG9mRXJWNVF2UHVHWG5iaHA0dFFUMVhJeU4vWmVlSjd1dE1YNVJJV0hXaTNKNit1bTNpNWZtdUNqdjBnalEwUDJha0lCckZSckVNckpMcHZFZnpxZWtJclZ0dG1qenhKS2JSNGhKanMxOExHNzV0bW84WUcrVmEyQzhNR2lyRzNDZVJ0V1E0MUFqK1pFUHpyaWQ0S3NlYjByUFY3MVhZVXV4ZWFHQ3N4L3FvaitiYThzNjVxNWZJc1FzR1R3T1AwT2Nkam9FSlBrMXA5TllUYUxaTUQ4OGpKL1ZDUmFLdzVZNGxpRHBOYVlEdXYwYU9mYWFZTnd3Ky9wdlBXd2JORHg1WkdhcklDUWxMYktEWlV5V3JIWGFQU1B4a1NuUTdKM0Nmb2NvZkdBNEhwdllkeGFjTGpkN0VNakR1SHEycWhhU2puOEkyRDVzNlExNzRHRWUrUnZIWC80MkJPMVpOOGZUSTUyVzI4RXlkaVRJN09QYUpZMU83ZTdpcGYvOVA4SGNzZjlXc1NKT3VmVGpIU29MYit3UU1zZXpIdUY1dnQ3OEFBQUQvLzZ5UXdVb0RNUlJGZnlVOHR6T1dWdDFrYVVGRlVIQkdSeXdCaWNsckd5ZDVDY21MV2tyL1hUcjZBUzVjM252aGNMZ05tRWhydHdHNUJ4TjlyQmtrWkxSd2FDQm9jbXNzREJMYXRsVjBJdnBZczBFcGZJeGpUV1hHR0pMWGpHVVczOTdSY0RuZDZlQVY2ZVFHek1WRmt1SmpybWgwWktYbzBXUmtSUUZaVzgxYWlqM3A4SXREMjlZa0RvcW1SWkVRU1pmeUdiT1Y0bkZ4dStqbUQrZmQ4MFh0eis2dmh1dlZPUGpWOHNWZjB0Tk54NHIreFc4NVBYR24wNThWZng2VElxTTl4b3liQ1VreDgvWlk0SmNyakZZS0Jad3JLbENrQ0JyUUtmbmRhMERlUmdzU1RORncrQVlBQVAvL0F3Q0xTdlYvbVFVQUFBPT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798278251'
    evenkeel.dev/owner: e7aa132a02e6ac366be2c7ebc8758ead
    modifiedAt: '1798278251'
    name: looked-up
    owner: helm
    status: deployed
    version: '2'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:11Z
  name: sh.helm.release.v1.looked-up.v2
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  colour: red
  existed: 'true'
  region: north
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: looked-up
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 17ef750e5004a996533ee428bdb0d9a6
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{},"f:existed":{},"f:region":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:11Z
  name: looked-up
  namespace: shop
