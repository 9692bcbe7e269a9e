apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 2
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:serviceAccountName":{},"f:values":{"f:workload":{}},"f:valuesFrom":{}}}
    manager: test
    operation: Apply
    time: 2026-12-26T09:44:10Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:10Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:11Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{"f:colour":{}}}}
    manager: test
    operation: Update
    time: 2026-12-26T09:44:11Z
  name: plain
  namespace: shop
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
  serviceAccountName: deployer
  suspend: false
  timeout: 5m
  values:
    colour: red
    workload: true
  valuesFrom:
  - key: values.yaml
    kind: Secret
    name: given
    optional: false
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
    manifestHash: sha256:f77a4953545270e51f06d4ca6bd7c0d648fcc2c31462f7971a690c21f8016b72
    reason: SpecChanged
    revision: 2
    status: deployed
    summary: ConfigMap/plain changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:10Z
    generation: 1
    manifestHash: sha256:6914903b3670e661991a024b4bcf5804a395e94cabae2b78e98702e9d7a00e84
    reason: Installed
    revision: 1
    status: superseded
    summary: ConfigMap/plain added, Service/plain added, Deployment/plain added
  manifestHash: sha256:f77a4953545270e51f06d4ca6bd7c0d648fcc2c31462f7971a690c21f8016b72
  observedGeneration: 2
  revision: 2
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xY3XMbKRL/V7Z4VjTADMygN6+crfgqm/isbK5qt/LARyNxHsEcMyPH5/L/fsWMJEu25Di19wbdPxroL7p5QDbEtezQjExQuPMQ0ewBLWPoGzRDsAF/C1BPDWzQBN06b9AMzVcydjdQg2wBTZCXa2gbqQHNULsKzZaEZqippfPocYLalYxpZZIB92iGJFPSUEkoLnImjNElYRqoLXMjpM4rrnCJeS5lIbCq8gKYsaYURpSUA4UCTRD4Ljpo0eyvBxRh41oX/HCLCLJNQ3Tl207WNRg0QVJ37pCIJmgJHqIcyWSC1tI7C233Qbar4SaSMj7jghQC5yrnJQbOiRBEYlqoQmnLKlzIXDAQhZZKAlVlBaIqMQVhSokxVOmgEXSI5tItoe3QDOkql4WtrORVboWSlBhWkSrXlDOtK1oxYYRI++Ql1xVWtrCqLDURZSm4ThrXyQBfIY5XRmSKpzjdMYmnmPJ3hL6j/AsWs6KYETwtKWVVUVXkTzRBbb9ey5iMMA/euuXvsskGQ/0ijQEz+WUBceM0HBMvoanD/Rp8d0hP4kBH0EncV1n30Kbjheb+s0Uz39d12k9rgASedbGHCep9E8MGPJpZWbfwODm0Hz2w36IBPV9Jvzy24B/NMkoDzyxIz1nQlqUsBMtZwWiJgRGLuSm05MqUGhteVFZrqnNScGpLURLJBdaU2AoTrkr60oKSlwDEcmp1pXjOCDOKKGupYNIWZU4148IqxQwuoaSaa6K1pbRSjCmL6U9bkExZQTEnJGevW1DvtfX3zfJtgpxv+q5NCaFtQKMZYtgwJkAoIgmlOtdFKUAWUjMAriihglYgiSCEEVsVBeYlxwwXXGNLSWUHXZrBldKtqYScakVAY2owASNzVhFFaKmJBcgVNprlrKRguJKW5qKkROLcVBQI5WiCNuPlZshoU3KaG4ULYqjIKSfWaFCc5MKUuCwtxZgVZVXoXOXSaAm5oIWpLBcalN7Z5MBvrKFEgbHKijzPNTCsqxIbyyRTimHAhVBgGVegobSUM1VKzXFJjKg4yVPea5wftAdJzYgUlDEgUhcYBANGcy4KzaW20nKNc1okZyyUlZgaXkojCJEMK0tlYRVNDqLroG/P+gjOOcecJh9Zwzqg2cPj5Di2XLuLnq3Vw53/rP4NejDz4wTVIdz2zXZy2yt4ctINmebFNE9u2rgtOaVfJM3atWkWYenabozI6W3VTl3INiQteB2R/d53snN++S9QqxBuR7fut6H94+VfZe3MIOBih7wOtdP3f2ftr84b55c/JeLc+RsH3zvwg8aOFXOak837tgvrG2hDHzVcgnXePQk7r+dzvOzi+mqb1wdY0+4WDKNsHnwXQ11DvNm5yxPzUsI6+AV0h7T9e3BAvIGmdloeIxda1gebZotOdmD7eovquxX4zukTlznDyhZQ20U/eG06Ldy9Bv4SbsEfwUJ0/z292wlO9jFoWW93u9Aa2vZHwg7P9/Mrbvoa3rDgnPjQalk7v9xf6oCQfUiigu9kfR3MxZYH8TmQviC8slLJTq/G3XbDbB6D/0dQh6RxqiF2ziYjwXEcnGZk8yfywi2988sb+E+fXuH0nIVonH9pydOM7OO2XDWu1WED8f5o0Qlq9t6bJjjfLeoxbA6r4WxDZN2sJDlHz55VyQnUHV/6OSl7nwhogmwd7vQYkVPZuBbiBuLR0h8gst/qcLfQK1jLN4CvowvRdfcfYQP189zlobsL8db55dEBTpGzq+sLYyK07VmAX76BPa/lecynkbjP7ydB21Q3v7q8SZBg4PjwR4TspvedW8Nu22YQPSL34+w6mEvXxr5Jevm1N8shfUUl9fR8UnmNnc3rvu0g3oQhPb4V+vQsvbriLVKfids+NscXeEHMLmFQ7VZZJwC7V2teS7d+A+QLrJtadvA6dBeErXR1aFLZH+L+mC+J2VXbuTD/dHWSuw/dc6yj5XoFpk+Z8Eg1p8j7UNqpp+1ClMtjnb6gZfPF1WV0myGfnuR+CkO/c5K3GIlz2UjtuvuTsB3m3Kmyr6Hu13DRdVKvto/6K6DoVN/BPk6HW21I9uRLQ0WxboIH36X3vh9h2b5fGae7BLvl7tLfMHRjuzfMPrq1625SazPOP+1/HMbpqJ3t6DqG7/efhzDdyr1OtWrbge/GG5ym7tx1jPX9YNTJsbxg3n8H/Zx2HWL3W4h3MpoXrJdnCubA759qpwR5KsZ2rDEE/tmHLuXzg6JqyHU6DrnoKe8dTS60Dv1Or1vay/Nsy6Txcf029AUXjUvl/bcJWv1/G+rUGMUwvgSzBxT71F1IWdFcMCVUrguhUrWQSunxf2d4KdOHUoR3/b79T3w0w8lVZeyGFutEX5S6IR3WTQ1nIVOOS4qroirH9vqoM06N8PhSD71O09Qpxg5P8i01z278V0r+PzbQE2Slq/sIu467iUFtPytGwtJtwP/RjNPH1G6nbULq7B/QU6xk6VNtbPDRDH2AOjnnzpInmUOpffBj8xLzOEE6mtQ4D41vH32y9OP/AAAA//8DAFSQKYMOFAAA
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
  name: evenkeel.pin.shop.plain
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTFFRckRJQlFGcjFMZTJwUW9OazI5UWZkZGRWTkVmNGhnVlB5bVVFTHZYcEliZERuRHpJWmtGNEpCaVRZa2lBTzVXTGM3bm5PQndKc3FoNXhncEVCSVU0Ylp3TTIybGZkbUxWU1pQSGtJZUdKWFEybEhqWHZpWm1NOHVieVVTSTBnTUlYSzdlV3B4UHdoRHdQVnE2R1RxbFBEbzc4WnJZM3N6MWVsTHFNZVIvbUVRTFIvRFY4Qk45dmFZSDRBQUFELy82eFVYWE9pTUJUOUwzbDJ1b0NyWFh3VExCOUs3VmlWUUhiNmtBUUVOQ0dNQkZBNi9lODdvVnU3TzdNemZkbTNtNXZjYzgvTk9ja3JPQlFzcmNIczU4c0lNRUZQWUZZMmpJMEFUeVZPc01SZzlncHdWWVRwdVM1RUNXYWdOY0FJbEppbllBWXFob3NTakVCNzI5WHZ0RHNOdkkxQVRmT1U0dzgwbWZLS1lUazBlZ1h2dUNDT3JDcms0WlVhckNWSGtTWEhoeFUyV0lNV0l0c1lab000SzNmUTZXeXVzOFIxVG5IMG5EOFYxajNoamtRN2thWGpPZ3ZZa2hFM3pLbXhiM1lxdjdYTXc5WXliZjZjSis3RDFQZmtrUmlYTm9sOEZkLzc5Z1RHOEtLajZMR0pEYk1tNC9EcWU3cnBlOW9xMkdyUzVrNkhROFJvdWE2SThYM3FlL0hGNXJJaWZEUDFuVFdqSmFwaVk3OGlNTlJpZU92UnhGQm5pbHQ2blRkN0h0WUlPajNhVHA1VS9nT2ZqaTBXOTJMbDIxYVA0SVhGNCtlV0hrV1dHazVIRjEvTVU4d3o2cHJYeEh1YytvNjhIK0piRGNxSkZ6SjZuWFJrdk5UZSsrbUpYY3I3WUd0VnFKZzNJWGZxQklaOVVDWXQ1YkltaG5OUzUreENrOEdteXFuTElJcVdQWVptODFSWU9mV3NQaGovTWZ2RE02UHVwVTJoemtpNStaL3pyM3g3bnZtdW5pZnVXdXhjcDBEdzBpdXNPTEs2cnpCOTI5SVExRHZpT2hyYTNiQSsvWktKYk1qWlZoM0RKU1BxL2p5WlUyLys0WWZ0d0NWYXMrQTB5UW5jWjRkSXl3NmI5N3BQemdwam5zV0cyU1N1VXhIbDIxNWtjSHliWGNhUU5ZRnRWUVE2cGZLbjRoL1kxaFZGNnphSmxrY1VEYjFyRFBWcTBOR1RSK3J0cC83aW9YdGNXRkxwUE9qMmIwMk14MDExeG5CeWVpcXNCVEVtSE1Oa0hVZnp2N1JRUHZuNmZlaUNHT1pablkzaHBDRmpWY3RhVWc2Y0JJSVhHWlJyRVJoNVM0eDY2dHZManZLOXhIRFNKNjVURS9zeXJKUElLaWwzVG1pN05IOTdqUkcrVWZlMyt2d2piay8vbXlESGxNcjY3b281QTI4dkk5QmkxcWd2NFJWUXdVUnpCak5BV0pPQ0VhakVXWUxaRCsxT0c0Rk9uRTlNNEFUTURwalY2ZHZiTHdBQUFQLy9ySk5QYjlzd0RNVy9Dc0ZkNWNSSnV5RFJkVHR1cHd3N3RBNENSbVpqTGZvSFNVNFJCUDd1Zzl5bFRZRzEyTEQ1Sk5IMDQzcy8wQUtWZHc5NmovS013Y2VNY2xrdjYwa3Q4TkhIZy9IVW9zeXg1MEdnSmFjZk9HV1VXRlZWNHo3QTJ2ZFJzWVJnU0x0cFpoc01aVTVUdi92QktxZkppYXhwSEFYOW5XUFMza2s0emhwMzBLNlY4R2tjKzVWQzR5eG5haW1UaExNamU5R0RvWEcvcXNvYjMwY0pPOU56S2YrSDhXdU9SNjM0dmVFcHNKS05BMGhzV0dVZkpad3BoS3NPZ0lJc1NiZy9sNE9Fd2c2R3pUODRwQkRTOU1YbVp3N0dueXk3L0hkT3l3WEFVbGJkRjlxeFNiL3hmckZ6YWI3SVAxMEJ6RnNmQWp3UExJL3lMcE4ySEVjUVQ5WXNhU2RBVzlyem1FbEE1RFRDS0lKR1cxMnduVlhvSmN6cXVyWUREQ000Rk5oNWYwZ283ODlZdEZEaU9Mb3FaUlJZdUtERTUvVkJnWUZ5ZDJsN0F6SytXdDgvMzhpUzhRcDJWVXlVR2pubk0yWHRYWW5Sc2JHVDFFM0xXd2tOaHNpVmRpbVRNYUtjKzdDUDFIS0R3eGlRait4eVNYamRXSEs4dE9KRzRDUHJmWmRSMWdJTnBieU52U3QvcWZJMkdNN2NicWxrbWRmelJUV2JWL1BGdDNvbGIyL2xySjRzRjZ2bHpjM0grZXF1cUhhVUNzVjFyeFJ6eXkwS1RKbmlld3AzT0F3YmdSU0NPVzB0NTg0WDVpb1JEajhCQUFELy93TUE5ZVM4TEw4SkFBQT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798278250'
    evenkeel.dev/owner: feb8d1e14057ae76c7192d314adb0082
    modifiedAt: '1798278251'
    name: plain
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
  name: sh.helm.release.v1.plain.v1
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRTTHNRckNNQmdHWDBXK09Vb1QwMXIvMVVkUWx5NFMwcjl0b0NZaGlZSVUzMTNzNE9wNHg5MENiKzRNUXB5Tjh4QXI1bWpzMStVcFJBZzhPV1VYUEVnSk9EOEUwSUpjVEhsa0VIcU9jM2h4RDRHZXMwMHVsclhGTlk3SjlMeXg0UjVuTGt5YmMyUjdtb3dmMTNwd0taZmJieWVvU2pWYnFiYXF1VlJIMHBwa3RUc29WYmU2YldVSGdkbjhHK1N1MXFwcXBOelhIZDRDZGpLcGdENEFBQUQvLzZ4VVhYT2lNQlQ5TDNsMnVvQ3JYWHdUTEI5SzdWaVZRSGI2a0FRRU5DR01CRkE2L2U4N29WdTdPN016ZmRtM201dmNjOC9OT2Nrck9CUXNyY0hzNThzSU1FRlBZRlkyakkwQVR5Vk9zTVJnOWdwd1ZZVHB1UzVFQ1dhZ05jQUlsSmluWUFZcWhvc1NqRUI3MjlYdnREc052STFBVGZPVTR3ODBtZktLWVRrMGVnWHZ1Q0NPckNyazRaVWFyQ1ZIa1NYSGh4VTJXSU1XSXRzWVpvTTRLM2ZRNld5dXM4UjFUbkgwbkQ4VjFqM2hqa1E3a2FYak9ndllraEUzektteGIzWXF2N1hNdzlZeWJmNmNKKzdEMVBma2tSaVhOb2w4RmQvNzlnVEc4S0tqNkxHSkRiTW00L0RxZTdycGU5b3EyR3JTNWs2SFE4Um91YTZJOFgzcWUvSEY1cklpZkRQMW5UV2pKYXBpWTc4aU1OUmllT3ZSeEZCbmlsdDZuVGQ3SHRZSU9qM2FUcDVVL2dPZmppMFc5MkxsMjFhUDRJWEY0K2VXSGtXV0drNUhGMS9NVTh3ejZwclh4SHVjK282OEgrSmJEY3FKRnpKNm5YUmt2TlRlKyttSlhjcjdZR3RWcUpnM0lYZnFCSVo5VUNZdDViSW1obk5TNSt4Q2s4R215cW5MSUlxV1BZWm04MVJZT2ZXc1Boai9NZnZETTZQdXBVMmh6a2k1K1ovenIzeDdudm11bmlmdVd1eGNwMER3MGl1c09MSzZyekI5MjlJUTFEdmlPaHJhM2JBKy9aS0piTWpaVmgzREpTUHEvanlaVTIvKzRZZnR3Q1ZhcytBMHlRbmNaNGRJeXc2Yjk3cFB6Z3BqbnNXRzJTU3VVeEhsMjE1a2NIeWJYY2FRTllGdFZRUTZwZktuNGgvWTFoVkY2emFKbGtjVURiMXJEUFZxME5HVFIrcnRwLzdpb1h0Y1dGTHBQT2oyYjAyTXgwMTF4bkJ5ZWlxc0JURW1ITU5rSFVmenY3UlFQdm42ZmVpQ0dPWlpuWTNocENGalZjdGFVZzZjQklJWEdaUnJFUmg1UzR4NjZ0dkxqdks5eEhEU0o2NVRFL3N5ckpQSUtpbDNUbWk3Tkg5N2pSRytVZmUzK3Z3amJrLy9teURIbE1yNjdvbzVBMjh2STlCaTFxZ3Y0UlZRd1VSekJqTkFXSk9DRWFqRVdZTFpEKzFPRzRGT25FOU00QVRNRHBqVjZkdmJMd0FBQVAvL3JKTlBiOXN3RE1XL0NzRmQ1Y1FKZ2pUVGRUdHVwd3c3dEE0Q1ZtWmpMZm9IU1U0UkdQN3VnNXlsN1lDMjJMRDVKTkgwNDNzLzBBS1Zkdy82Z0hKQTVZM3ZJMHFNM0tMQTRHTkd1YWszOWF3VytPamowWGhxVWViWTh5alFrdE1QbkRKS3JLcXFjUjlnNi91b1dFSXdwTjA4c3cyR01xZTV2Ly9CS3FmWm1heHBIQVg5bldQUzNrazRMUnAzMUs2VjhHbHk4WlZDNHl4bmFpbVRoTUdSdmVyQjJMaGYxWXRQQ1pIYlV2MFAwN2NjVDFyeGU3TlRZQ1ViQjVEWXNNbytTaGdvaEJjZEFJVllrbkEzbElPRWdnN0czVDg0cEJEUy9Obm1adzdHbnkyNy9IZE95d1hBVWxiZEY3cG5rMTd4ZnJWemJiN0tYNjRBNXEwUEFaNEdsa2Q1bDBrN2poT0lpelZMMmduUWxnNDhaUklRT1Uwd2lxRFJWaGRzZ3dxOWhFVmQxM2FFY1FLSEFqdnZqd25sM1lCRkN5Vk9vNnRTUm9HRkMwcDgycDZ5dHBTN2E5c2JrUEczN2YzemhTd1pYOEN1aW9sU0krZDhwcXk5S3pFNk5uYVd1bmw1SzZIQkVMblNMbVV5UnBSekh3NlJXbTV3bkFMeWlWMHVDVjgybGh6UHJiZ1QrTWo2MEdXVXRVQkRLZTlqN3k3L3JBMkdNN2Q3S2xtVzlYSmRMWmJWY3YydC9paFhLN2xZek5iMXpiTGVyRFkzdDBXMW8xUW9ibnVsbU52cFIwK1o0bnNLdHppT080RVVnam52TGVmT0YrWXFFWTQvQVFBQS8vOERBRlNRSkh6WUNRQUE=
kind: Secret
metadata:
  labels:
    createdAt: '1798278251'
    evenkeel.dev/owner: feb8d1e14057ae76c7192d314adb0082
    modifiedAt: '1798278251'
    name: plain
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
  name: sh.helm.release.v1.plain.v2
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  colour: red
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: plain
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 063ce9d259380512a0aa278c065eab73
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:11Z
  name: plain
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    evenkeel.dev/hook-run: aa82395b9b3c49bb-pre-upgrade
    helm.sh/hook: pre-install,pre-upgrade
  labels:
    evenkeel.dev/release: 063ce9d259380512a0aa278c065eab73
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:evenkeel.dev/hook-run":{},"f:helm.sh/hook":{}},"f:labels":{"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:11Z
  name: plain-hook
  namespace: shop
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    meta.helm.sh/release-name: plain
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 063ce9d259380512a0aa278c065eab73
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:ports":{"k:{\"port\":8080,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}},"f:selector":{}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:10Z
  name: plain
  namespace: shop
spec:
  clusterIP: 10.96.102.251
  clusterIPs:
  - 10.96.102.251
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 8080
    protocol: TCP
    targetPort: 8080
  selector:
    app: plain
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: '1'
    meta.helm.sh/release-name: plain
    meta.helm.sh/release-namespace: shop
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 063ce9d259380512a0aa278c065eab73
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:image":{},"f:name":{},"f:resources":{"f:limits":{"f:cpu":{}}}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:11Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:11Z
  name: plain
  namespace: shop
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: plain
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: plain
    spec:
      containers:
      - image: app
        imagePullPolicy: Always
        name: main
        resources:
          limits:
            cpu: '1'
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: 2026-12-26T09:44:11Z
    lastUpdateTime: 2026-12-26T09:44:11Z
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: 2026-12-26T09:44:11Z
    lastUpdateTime: 2026-12-26T09:44:11Z
    message: ReplicaSet "plain-78bc4d6fdb" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
