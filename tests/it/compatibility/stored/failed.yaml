apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 2
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:onFailure":{},"f:serviceAccountName":{}}}
    manager: test
    operation: Apply
    time: 2026-12-26T09:44:12Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:12Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Stalled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:12Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:colour":{},"f:port":{}}}}
    manager: test
    operation: Update
    time: 2026-12-26T09:44:12Z
  name: failed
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
    port: 99999
status:
  chartVersion: 1.0.0
  conditions:
  - lastTransitionTime: 2026-12-26T09:44:12Z
    message: 'Service/failed: spec.ports[0].port: Invalid value: 99999: must be between 1 and 65535, inclusive; spec.ports[0].targetPort: Invalid value: 99999: must be between 1 and 65535, inclusive'
    observedGeneration: 2
    reason: Rejected
    status: 'False'
    type: Reconciled
  - lastTransitionTime: 2026-12-26T09:44:12Z
    message: 'Service/failed: spec.ports[0].port: Invalid value: 99999: must be between 1 and 65535, inclusive; spec.ports[0].targetPort: Invalid value: 99999: must be between 1 and 65535, inclusive'
    observedGeneration: 2
    reason: Rejected
    status: 'False'
    type: Ready
  - lastTransitionTime: 2026-12-26T09:44:12Z
    message: 'Service/failed: spec.ports[0].port: Invalid value: 99999: must be between 1 and 65535, inclusive; spec.ports[0].targetPort: Invalid value: 99999: must be between 1 and 65535, inclusive'
    observedGeneration: 2
    reason: Rejected
    status: 'True'
    type: Stalled
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:12Z
    generation: 2
    manifestHash: sha256:f6d13893204a3229b2c517c068271237c76f1424bce9606531791b66f4fc5151
    reason: SpecChanged
    revision: 2
    status: failed
    summary: ConfigMap/failed changed, Service/failed changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:12Z
    generation: 1
    manifestHash: sha256:cb11a59fc9b14028893b8d7bd84dcc396e580e543da1fa34fdf02df1fa697067
    reason: Installed
    revision: 1
    status: deployed
    summary: ConfigMap/failed added, Service/failed added
  manifestHash: sha256:cb11a59fc9b14028893b8d7bd84dcc396e580e543da1fa34fdf02df1fa697067
  observedGeneration: 2
  revision: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xYS3PjuBH+KyqctSYBECCpnLzybI1TszNea3ZSla054NGQEFMAA4LyOC7/9xRIyZZsyfZmoxPwdaPZ6Be6dY+MD2sR0QxPkb91ENDsHi2D71s0Q7ABdwPQnGnYoCm6sU6jGZqvRIjX0IDoAE2RE2voWqEAzVC38u0WQjNkhG1Ao4cp6lYipKNJCNyhGVIKV6wGzkTBeI6pITzHNRghcgNEqVJoQSsFdVnhMq+ZZEoqTrUg2EhtNJoicDFY6NDsj3sUYGM7691wjQCiS0t06boomqTCFAkV7T6IpmgJDoIYYTxFa+GsgS5+FN1quIogjM+UxFiw2qha4iInVVVTWelS6qrQStGaA6tyYAXVAhtBC6NNTrTBRvC6zHmJkj7KB31hl9BFNEMl8BrqWud5mZtcAqGYFKamWLNCYMwlKXOthVZUlbUuQRalFKIyvFKq1qZGU6SSB75BGK+M8Fl+lqc7JvEkJ/wnTH4i/Gtez4pihskZ4xTTuqr5P9EUdf16LUJywtw7Y5e/ijYbPTURWoOeThYQNlbBAZoOggqg0sHPPq6sWyZNfHv3xaCZ65smiVYKIHHPYuhhinrXBr8Bh2ZGNB08TPddRfZctWhBzVfCLQ+d9Xu7DELDM2eRU84yXGNa1ZTkhaCE1JIohkuV84qUmNBSldzgghRSQc1zziguayw5N4VRDDP80ll5WeZVITnkhSipEVpwQgDynElVG8FqQagBJXVVybJkGnMACkaUvAIqcfk/OKusSp5zXrzhKzVa64W3tvif9dfgn5cO+z5F1rV97FJZ6FpQqSrUvM4ZcGZEiRVXtOQc10JADXmVU4HzkohKccUr4LTChGkiGNfEmIoppQYra2gbn3TDRAAlSmJQOdE5Bi0oq7DEpFTYAFCZa8UoKwloLoUhtC4JFjnVFQFMOJqijWj6VAhQmResInlVUllIkxMpsWamqCkjwnCaa14TIlnOcaVBEV5iUXFeQEk4o0zAzlt7EWU0wRK0kaamlCpguarKXBsmmJQsh7yoJRjGJSgoDeFMlkLxvMS6rjimqfi11g3Wg2RnRCkUouJlQUowYEiFaa5qhoXipiwUlkSyOi9MZZQCZjCmvKqFBlKUHFNIoaMar25ORg8rC8oKmsJnDWuPZvcP08Oss90ur7Zp6m/dF/kvUIObH6ao8f6mb7ebm17CU/hu8BktzmgK4NZu4VSDkdBr26VdgKXt4pirZzdVd2Z9tkmp9QZH9msfRbRu+Q+QK+9vxojvt0n/9vFvorF6EHC+47zyjVV3f+Xsz9bpMXPeL+KU/q2FHxHcYLFDwxynZPO+i359DZ3vg4ILMNbZJ2Gn7XyKlp1fXW6rxcDWdrsDwyqbexeDbxoI17tweSJeCFh7t4C4jw1JvAa3D15D21glDjkXSjR7H80WUUQwfbPl6uMKXLTqyGVOkLIFNGbRD1GbtIXb15i/+htwB2w+2P8c/9oRSvbJK9Fsv3auFHTdW8L29fvzJ677Bt5x4JR43ynRWLd8vNQekH1MoryLorny+nxLg/CckbwAXjkpRVSr8Wu7ZTYP3v3dy31o3CoI0ZrkJDjMg+OEbP4EL+zSWbe8hn/36X1O75kP2rqXnjxOyD5tm1ZtO+U3EO4ODh1Bsw9Ot966uGjGtNnvibMNFk27EvgUnj3rlRNTPLz0cyj7kAA0Rabxt2rMyDPR2g7CBsLB0Tc4sl8af7tQK1iLdzBfBeuDjXefYAPN89rlIN76cGPd8kCBY3B2eXWudYCuO8nglu8gzxtxmufzCD7W96NM21I3v7y4Tixew6HyB0B23bto17D7bDuIHjkf19mV1xe2C32b7PJzr5dD+QpSqLPTReU1cjZv+i5CuPZDeXwv69Oz9OqJ90h9Jm772Bxe4AWYXcBg2q2xjjDsXq15I+z6HSxfYd02IsLrrLsk7IRtfJsGAh8e1XwJZpddtH7++fIo9TF1T5EOjqsV6D5VwgPTHIMfU2lnni76IJaHNn2BZfPF5UWwm6GeHqV+9sMkdJS2GMG5aIWy8e4o247nlFbZN9/0aziPUajV9lF/hSlY2Ud4zNPhVhucPcXS0FGsW+/AxfTe9yNb9jjKjNtdgd1Sd+VvWNpxEBx2n+zaxus03Iz7z4//O4zb0Trb1VXwP+6+DGm6lXuVetUugovjDY6ju3Adc/1xMdrkUJ7XH36Aeo5d+RB/8eFWBP2C9FInr/fi/ql3SixPzdiONKbAb72PqZ7vNVVDrVNhqEVPde9gc66U73d23WIv9dm2SePj+n2YC85bm9r771O0+v+O2mkwCn58CWb3KPRpuhBYVLikuNRKFbpiaIpSK73VYHwqx3Xv7PhHToq13fSaRuA+QBpHriG1RsMcfDggzyZpjD1rfYjdH/n3YTGbXLpN6t8nwyg5m9TpN5us+y5OJEwkxFsAN8ET4fSEM0bZdGKdavrObuBvzyRGEZYQUyD8NbnJA23wcvuvxziyL+0G3O/tuH1I03kyik//Edyjp9TK0j9x2xujGfoITbLEzvPHqA9TpIJOU/QwBffBJUM//BcAAP//AwC6pNH9IRQAAA==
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
    time: 2026-12-26T09:44:12Z
  name: evenkeel.pin.shop.failed
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVUTHNRckNNQlNGNFZlUk02ZlNwRFhZK3didVRpNFMwcFFHMGlUa1JrR0s3eTVtY0hjOFArZmJFYzNtUUZpTUQyNkdhSnV6c2QvSWE4b1FlTHJDUGtXUUZQQnhTYUFkWEUxOU1BaXp5eUc5R3AwZDIrSnpiVjljSWxjVHdzR21MUWRYSFFRV1g3amVmNEtnZXFVN3FUcWxyLzFFNDBoU0hVOTZrTU4wbnZRTkFzSDhCZDRDZGpXbGdqNEFBQUQvLzZ4VVhYT2lNQlQ5TDNsMnVvQ3JYWHdUTEI5SzdWaVZRSGI2a0FRRU5DR01CRkE2L2U4N29WdTdPN016ZmRtM201dmNjOC9OT2Nrck9CUXNyY0hzNThzSU1FRlBZRlkyakkwQVR5Vk9zTVJnOWdwd1ZZVHB1UzVFQ1dhZ05jQUlsSmluWUFZcWhvc1NqRUI3MjlYdnREc052STFBVGZPVTR3ODBtZktLWVRrMGVnWHZ1Q0NPckNyazRaVWFyQ1ZIa1NYSGh4VTJXSU1XSXRzWVpvTTRLM2ZRNld5dXM4UjFUbkgwbkQ4VjFqM2hqa1E3a2FYak9ndllraEUzektteGIzWXF2N1hNdzlZeWJmNmNKKzdEMVBma2tSaVhOb2w4RmQvNzlnVEc4S0tqNkxHSkRiTW00L0RxZTdycGU5b3EyR3JTNWs2SFE4Um91YTZJOFgzcWUvSEY1cklpZkRQMW5UV2pKYXBpWTc4aU1OUmllT3ZSeEZCbmlsdDZuVGQ3SHRZSU9qM2FUcDVVL2dPZmppMFc5MkxsMjFhUDRJWEY0K2VXSGtXV0drNUhGMS9NVTh3ejZwclh4SHVjK282OEgrSmJEY3FKRnpKNm5YUmt2TlRlKyttSlhjcjdZR3RWcUpnM0lYZnFCSVo5VUNZdDViSW1obk5TNSt4Q2s4R215cW5MSUlxV1BZWm04MVJZT2ZXc1Boai9NZnZETTZQdXBVMmh6a2k1K1ovenIzeDdudm11bmlmdVd1eGNwMER3MGl1c09MSzZyekI5MjlJUTFEdmlPaHJhM2JBKy9aS0piTWpaVmgzREpTUHEvanlaVTIvKzRZZnR3Q1ZhcytBMHlRbmNaNGRJeXc2Yjk3cFB6Z3BqbnNXRzJTU3VVeEhsMjE1a2NIeWJYY2FRTllGdFZRUTZwZktuNGgvWTFoVkY2emFKbGtjVURiMXJEUFZxME5HVFIrcnRwLzdpb1h0Y1dGTHBQT2oyYjAyTXgwMTF4bkJ5ZWlxc0JURW1ITU5rSFVmenY3UlFQdm42ZmVpQ0dPWlpuWTNocENGalZjdGFVZzZjQklJWEdaUnJFUmg1UzR4NjZ0dkxqdks5eEhEU0o2NVRFL3N5ckpQSUtpbDNUbWk3Tkg5N2pSRytVZmUzK3Z3amJrLy9teURIbE1yNjdvbzVBMjh2STlCaTFxZ3Y0UlZRd1VSekJqTkFXSk9DRWFqRVdZTFpEKzFPRzRGT25FOU00QVRNRHBqVjZkdmJMd0FBQVAvL3JJMnhhZ014REVCL1JiaHJybW0yb0xWenBrQ1h1aFRGcDJ2YzJwS3dkWUZ3M0wrWFFJZE1uYkk5SGcvZUpsU1NQSEgzZ0dFWWhpaFBjTlM1SlVhd1FsbTJ6dFVLT2ZldG5yNDVlWCsrVWkxUnlQSWJ0NTVWRUM2N0tEOVpSb1JYbFNsL0hjaWlWSFlheVFsaEVhcU1NRkV1UE1JYTVVOG5MVG8zaEZPWithWWY4RDl5dStURS85NjdjY0lvQUowTEo5ZUdzSkRaZlFKZzJyd2p2QzgzUU5pL3dQb1JKVXJZQkRJcjE4L0tmdFl4WUVpZHd2b0xBQUQvL3dNQWNnb1VZZFVHQUFBPQ==
kind: Secret
metadata:
  labels:
    createdAt: '1798278252'
    evenkeel.dev/owner: 588cfa24d467beb078b45eeb1d31b9b6
    modifiedAt: '1798278252'
    name: failed
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:12Z
  name: sh.helm.release.v1.failed.v1
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzZTTU1VL0RNQlNFLzhyVG05MlNPSTNidk81SWJFZ3dGU0hrMmkrdEpkZTJiQ2NJVmZ4MzFMQWdGZ1p1dWp2ZGQxY00rc0pJT0dybjJhSllja25hM01weWpna0Z6cHlMaXdGSkNuUmhqRWhYTEZYWHFmd0VMUmVUWGFyTEV1K1hHbXFFS1oyeXRrend4SGwyaHUrK0NZS1MyS3hUekxXOE5LK0xJWGdJcy9iT3dxejl4QVREVFFTWHFWUTRNaHk1dmpNSGFFRUhDNnJ2dTE2QUM4WlB4YzI4Ly9WWWRUNXhmZnozTHdvY1hTNzF6WEx5OFlNdEVzcEdxbFVyVjFJOU53TnROdFRLZGErNnRodDJnenFnUUsvL0JyYTdyV3FVMmh6d1U2QTU2MXlSdmdBQUFQLy9yRlJkYzZJd0ZQMHZlWGE2Z0t0ZGZCTXNIMHJ0V0pWQWR2cVFCQVEwSVl3RVVEcjk3enVoVzdzN3N6TjkyYmVibTl4eno4MDV5U3M0RkN5dHdlem55d2d3UVU5Z1ZqYU1qUUJQSlU2d3hHRDJDbkJWaE9tNUxrUUpacUExd0FpVW1LZGdCaXFHaXhLTVFIdmIxZSswT3cyOGpVQk44NVRqRHpTWjhvcGhPVFI2QmUrNElJNnNLdVRobFJxc0pVZVJKY2VIRlRaWWd4WWkyeGhtZ3pncmQ5RHBiSzZ6eEhWT2NmU2NQeFhXUGVHT1JEdVJwZU02QzlpU0VUZk1xYkZ2ZGlxL3RjekQxakp0L3B3bjdzUFU5K1NSR0pjMmlYd1YzL3YyQk1id29xUG9zWWtOc3liajhPcDd1dWw3MmlyWWF0TG1Ub2REeEdpNXJvanhmZXA3OGNYbXNpSjhNL1dkTmFNbHFtSmp2eUl3MUdKNDY5SEVVR2VLVzNxZE4zc2UxZ2c2UGRwT25sVCtBNStPTFJiM1l1WGJWby9naGNYajU1WWVSWllhVGtjWFg4eFR6RFBxbXRmRWU1ejZqcndmNGxzTnlva1hNbnFkZEdTODFONzc2WWxkeXZ0Z2ExV29tRGNoZCtvRWhuMVFKaTNsc2lhR2MxTG43RUtUd2FiS3Fjc2dpcFk5aG1ielZGZzU5YXcrR1A4eCs4TXpvKzZsVGFIT1NMbjVuL092Zkh1ZSthNmVKKzVhN0Z5blFQRFNLNnc0c3Jxdk1IM2IwaERVTytJNkd0cmRzRDc5a29sc3lObFdIY01sSStyK1BKbFRiLzdoaCszQUpWcXo0RFRKQ2R4bmgwakxEcHYzdWsvT0NtT2V4WWJaSks1VEVlWGJYbVJ3Zkp0ZHhwQTFnVzFWQkRxbDhxZmlIOWpXRlVYck5vbVdSeFFOdldzTTlXclEwWk5INnUybi91S2hlMXhZVXVrODZQWnZUWXpIVFhYR2NISjZLcXdGTVNZY3cyUWRSL08vdEZBKytmcDk2SUlZNWxtZGplR2tJV05WeTFwU0Rwd0VnaGNabEdzUkdIbExqSHJxMjh1TzhyM0VjTklucmxNVCt6S3NrOGdxS1hkT2FMczBmM3VORWI1Ujk3ZjYvQ051VC8rYklNZVV5dnJ1aWprRGJ5OGowR0xXcUMvaEZWREJSSE1HTTBCWWs0SVJxTVJaZ3RrUDdVNGJnVTZjVDB6Z0JNd09tTlhwMjlzdkFBQUEvLytza0xGcUF6RVFSSDlsMmJSM05pbXpyZXRVaGpSUkNHdHBMNUVqclJaSk5wamovdDJjN1NKVnFrdzFEQU52bUFGOTBTbCtJYzNvU3lxbmlvUlZBZzVvcFhha2wxWExnSmsxVHRJNkVvN2o2UFFKOXVWVXZSQlk0cWpiTHRrU2QybmJjamlLNzIxejRaeWNzc1UzcVMwV0pUZy9PLzJKR2doMk4rZ3JtOU1zblFOM0pwaVZzeEJNSEpNRVdKdys0dnN1Z25wUC93Ry9sM3FPWHY2RU54TlBUZ0dhSlBHOVZJS1p6WDVYQU5hUEdzSDd2QnFDMjFtd2ZEaDFpZ095V2JwOFp1bmZKU0NoYjR6TEZRQUEvLzhEQUhIZWkxbTJCd0FB
kind: Secret
metadata:
  labels:
    createdAt: '1798278252'
    evenkeel.dev/owner: 588cfa24d467beb078b45eeb1d31b9b6
    modifiedAt: '1798278252'
    name: failed
    owner: helm
    status: failed
    version: '2'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:12Z
  name: sh.helm.release.v1.failed.v2
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  colour: red
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: failed
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 77a6c9aec8610fc6148c7ac29e9d1e70
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:12Z
  name: failed
  namespace: shop
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    meta.helm.sh/release-name: failed
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 77a6c9aec8610fc6148c7ac29e9d1e70
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}},"f:selector":{}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:12Z
  name: failed
  namespace: shop
spec:
  clusterIP: 10.96.227.245
  clusterIPs:
  - 10.96.227.245
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: failed
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
