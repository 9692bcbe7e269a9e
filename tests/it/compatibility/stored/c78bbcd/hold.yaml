apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  annotations:
    evenkeel.dev/hold: '{"id":"2026-12-31T09:36:53.128311535Z","reason":"checkout-fails"}'
  finalizers:
  - evenkeel.dev/uninstall
  generation: 2
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:36:48Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:colour":{}}}}
    manager: test
    operation: Update
    time: 2026-12-31T09:36:50Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{".":{},"f:evenkeel.dev/hold":{}},"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:53Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Held\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"UpgradePending\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:plan":{".":{},"f:changes":{},"f:chartVersion":{},"f:id":{},"f:reason":{},"f:regenerates":{},"f:restarts":{},"f:waitsFor":{}},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:54Z
  name: web
  namespace: hold
  uid: 5efe8cf3-ffbb-47c6-9f16-a9c0792293a7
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
  onFailure: Retry
  onImmutable: Fail
  suspend: false
  timeout: 5m
  values:
    colour: red
status:
  chartVersion: 1.0.0
  conditions:
  - lastTransitionTime: 2026-12-31T09:36:50Z
    message: revision 3 is applied
    observedGeneration: 2
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:36:52Z
    message: all workloads have rolled out
    observedGeneration: 2
    reason: Ready
    status: 'True'
    type: Ready
  - lastTransitionTime: 2026-12-31T09:36:54Z
    message: 'plan 8faa1fc534e5 waits for the hold to end (SpecChanged, chart 1.0.0); changes: ConfigMap/web changed (/data/colour), Deployment/web changed (/spec/template/spec/containers/0/image); restarts: Deployment/web; regenerates: Secret/web'
    observedGeneration: 2
    reason: Hold
    status: 'True'
    type: UpgradePending
  - lastTransitionTime: 2026-12-31T09:36:54Z
    message: 'revision 3 holds the manifest of revision 1: checkout-fails'
    observedGeneration: 2
    reason: RolledBack
    status: 'True'
    type: Held
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-31T09:36:53Z
    generation: 2
    manifestHash: sha256:331d303e1116de8d89d4d192e60e6127c0874fff3c7ac19183ed5e01309165c1
    reason: RolledBack
    revision: 3
    status: deployed
    summary: Secret/web changed, ConfigMap/web changed, Deployment/web changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-31T09:36:50Z
    generation: 2
    manifestHash: sha256:dbcf654635f39d616d1464dd1c9fd6219948d38b263b2ee9afacbf3278522c49
    reason: SpecChanged
    revision: 2
    status: superseded
    summary: Secret/web changed, ConfigMap/web changed, Deployment/web changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-31T09:36:49Z
    generation: 1
    manifestHash: sha256:331d303e1116de8d89d4d192e60e6127c0874fff3c7ac19183ed5e01309165c1
    reason: Installed
    revision: 1
    status: superseded
    summary: Secret/web added, ConfigMap/web added, Deployment/web added
  manifestHash: sha256:331d303e1116de8d89d4d192e60e6127c0874fff3c7ac19183ed5e01309165c1
  observedGeneration: 2
  plan:
    changes:
    - change: Changed
      kind: ConfigMap
      name: web
      paths:
      - /data/colour
    - change: Changed
      kind: Deployment
      name: web
      paths:
      - /spec/template/spec/containers/0/image
    chartVersion: 1.0.0
    id: 8faa1fc534e5
    reason: SpecChanged
    regenerates:
    - Secret/web
    restarts:
    - Deployment/web
    waitsFor: Hold
  revision: 3
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/9RY3W/bOBL/VxZ8di1+iJLot9Tpojl026zd7QE99IEiRzYvMqmjKKe5IP/7gZLs2ImdZrEfwL2RvxkOhzPkDGfuUeX8RgY0IxPkbi14NLtHK++6Bs0QbMHeANRTDVs0QTfGajRD87X0YQE1yBbQBFm5gbaRCtAMrV2tRwjN0C2U6GGC2rX0cV2UAHdohlhalDnQjIECLYkmSuS8wqoqiJRpyQrFSkpA0FxQLaHARUEl4xnXQIDrFE0Q2OANtGj2r3vkYWta42x/Bg+yjUN0Zdsg6xqiPlIFcwiiCVqBBS8HmEzQRlpTQRvey3aNZlFlyrMZY0QzzIAQkmkodCF0qomgkGHICM0VLvK0qiqmcqmIIAUDzQEThgXJuCIo6qOc15dmBW1AMyQU6LSodA6K6UxoqkoBsuAFoUprSRVJ86zimmEuGBFC51qAglxkTNMq52iCVDT/F/DDkRGZ4imOZ4ziKabZG0LfMPIZixnLZqmYkjzlmOI0/YomqO02G+mjE5agPITkFsqfpNagJz/Nna3M6hfZHIKX0NTubgP2gDXKiatVlPPRhbWxq6iYa+4+VWhmu7qOOykFELlnwXcwQZ1tvNuCRbNK1i08TA49Rw88t2xAzdfSro5991uz8lLDE9/Rc77TpaoynmaMV0zojGSapFmq42WrdEaJEGmhWVHSjJUUQMhKqrJiNC84pSoVz33Hy1IUABllooKUlAVTZUEphUqkKdNSqJRVMuUFKXmWsgpjyYpclCCKMpea/l7fcTwtco4LVoj8rO/UYKin3tvDT/w34n+BB9mBBxcuPry3Ut0cOjCi5YC9yoP//6+PsymnGcUZIX+vA8krvPdtgoxtutDGiN82oKKBAIBjqZQGJmgpco2B0qKkhOUECywLQoRmDBNRMpwynKVCCUEq4GkhcDSQB91rHI1DJTCqSgIKU40JaMni64i+IxUAK7FWnPGcgs5KWVEmckokZrqgQGiGJmgr6y6GeZTJvMyrVMoiLzkTGldYpVRmZVnmXCim0iIXivKKVSmIVHAOnFUpppyCLspq57qDAAEyyzROK41LxkTckeYcNAZNCow1yQmhIETJWRFvoKQ6l5AKFtVlmMfU1hjbWw+imZEuU641p5joXAHXKpOgJM8qQmVVVYpkLI/ZTnEmWKUIoSQFzPOqyDlLqxhyVO3UzZlgkIucCMyyeJU2sHFodv8wOY6hpt1FydHp7tZ+Kv8NqvfywwTVzt10zTi56Up4vMpbMmXplMXL3JgRjgkWSb0xbZx5WJk2DO92elO0U+OSbXxmP+BIfumCDMau/gnl2rmb4aZ3YwD48fIvsja6F3Cx47x2tVF3f2TtW2P18GheL+Kc/o2B7wFsb7Fjw5ymJPOuDW6zgNZ1XsElVMaaR2Hn7XyOllxcXy3Bb42K+VE2Tbtb0I+SubPBx6DsF7vr8ki8lLBxdgnhENtHnQNwAU1tlDzmXCpZH2yaLIMMUHX1yNWFNdhg1InDnCElS6irZdff2qgt3L7E/NndgD1ic9789/RuJyjJB6dkPe52oRS07Y+EHer3+1csuhpeseCceNcqWRu72h/qAEjeR1HOBllfO30x0sA/ZaTPgBdWljKo9bDbbpjMvbP/cOUhNEwV+GCq6CQ4fgenCcn8EV6alTV2tYD/dDFXx1TmvDb2uSdPE5IPYzmiTavcFvzd0aITaPLO6sYZG5b18GwOq51kS2TdrCU5hydPqqDIFI4P/RRK3kUATVBVu1s1vMipbEwLfgv+aOkPOJKfa3e7VGvYyFcwX3vjvAl3H2AL9dPYZSHcOn9j7OpIgVNwcnV9obWHtj3LYFevIM9reZ7n4wDu4/tJpjHUza8uF5HFaThW/ghIFp0NZgO7bZte9MC5HyfXTl+a1ndNtMvbTq/68OVLqabng8pL5GRed20Av3B9eHwt62NaenHFa6Q+ETcmm+MDPAOTS+hNOxrrBMMua81raTavYPkMm6aWAV5m3T3CVpraNbE4cH6v5nMwuWqDcS+Q5h+vXqAeZMEfsXyWq9NcXz931kJ9kriPHedILys58hzsoNaguxitj9x3Ct4/950L2+C8XB37/RmWzJdXl95s+5h/kvrR9bX3SdpyAOeykcqEu5NsO55zWiVfXN1t4CIEqdbjx+MFJm/KLsA+lvSn2pLk8b73v55N4yzYEP8k3cCW7MusYbpLAiN1F6L7oRkq1372wWxMWMTaa5h/3He9hulgnXF07d33u099KBnlXsf/dBvAhuEEp9Hdkxri0X4w2ORYntPvvoN6il07H352/lZ6/Yz0XCenD97m4/8usjx+GHek4Zn+2rkQc87Bx6+Px7Gc3Y1339DHyYVSrtvZdcSe6zN+5YYPwLe+drloTCxBvk3Q+s9t7sTazbshW83uke9iBYRJilnBWVpmtCz7ajZ+90cNhnTeF0RNU99FDTtrhoZivHJDWT1BlTR152HXRWm8K8dOxwCszBbsb80wfYhFeBTsYl/gHj1ezyT2UmPJj2boPfRt1dHOJyj95/ugU/CU42GClNexju7r4M7b0aqxXxvPv+vcqDWoG9eFN/EU0S/B/bX90dbY2Dlmkz+xBdFZ7WxsQB93EteyfWf7hsjYvuqPv7twp9s3hBaMEM74V/TwPwAAAP//AwBT/3GkLBcAAA==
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
    time: 2026-12-31T09:36:54Z
  name: evenkeel.pin.hold.web
  namespace: hold
  uid: 2a70c7be-c2ee-46e2-a9f5-01500ffa8e15
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTFFRNkNNQlFGcjJMZXVoZ29pUEhmd0wwck42YTJuOUNrMEthL2FBeng3Z1p1NEhJbU15dG1NekVJYjM1QzdTREoyTTJNTVRnb3ZEaUxqek9vVWZEekVFRXJwSml5Q0FpeUpNN0NqcmZTc2Rqc1U5bHJYR2NwSm9TRGpWTUtYQmdLZzg5U0hvNVRpQjkySU9oYTkxV2pxN2E1MVJkcWUrb3V4K2JjbldwZGQ5MGRDc0g4Tlh3VjdHaHlBZjBBQUFELy81eFRUVytqTUJEOUx6NUhYVDVFcTBUcW9hWUZuRThsb1JpODZnRWJZZ2gyUUFVU0lNcC9Yem5kcEljZVZ0cVROVFB5ZTIvbXpaekJMaGRwRFNhL1AwWkFsS3dBazBNcnhBakl0SW1UdUluQjVBemlLZy9TenpvdkQyQUNqZ1lZZ1VNc1V6QUJjVldCRVRqZWEvcUQ5cUNCeXdqVUxFdGxmTU5xVWxtSnVMblNuTUVYS2tqTnVrSDJaaytON3BpRWlLLzJHcDhMa2xFdkVLeTM3dm1kRFF1Q1NaYmdUa1AyTkZkMWxNUHhibDFsekJXWWhOTWh4dU4ybFVOanNhNCtZMndWcXh6NkJDOTdFcTVuRkFkYWhEZFo0cjQ5SXE5cEk2eUxWUTZmMHY2bGZaZEJUYkF6a0syMVVubms2V1BrYVRQaU9scmtsencxWWNiTXBVbk5xY0o4U252WVI5Z3Excmc3eGE2elNyREdGMzZrTk9iTC9VWlF1ZUM3VU9PN2Rkbk10OW9zQ21FVnlLQm5oampTZmNtVC9kc3NOa1JMWGt1K05zWXRrZUxnWStka1MxMGtybE5FNFNaVFBGUTZEYm55MTN3dXBvSzZRY2FNOTlaWCtTMGM3N1p3Yk11dm51ejhoVWZHdUtabTBQL3RxN2pGcWg5VnY4N2FGUkxaRm81d3A1TncwVElaeUNSY0NtS3JXWlljZVp1U2JPRkF3cWxCUXNSdmRkWkRMWGJGZ054R3BIN0pVWTVteUZZOEdpZllLcjQ0dEdiKzA0K01lWENZbTFGbnk2YWljdjJJM2phQ3VkMHh4YnFnaC8vemhwbFFSRU9wTkF3RWR5SXlOMGUyVi9FTFI2NmVKZTZ5OUYwbko3Z2JGRllVd3RPL01KRU5OWUwxRTNVZGpmaDNyRzlQZU1tdk9SdldFWjRLNmkyVTNveDVMK3A5UXJhMXZXb0psMkplV0JuRjc3Yzl1UDc3MXF3d3JuNjFpZXRVVk8zR1VISnMzbnR2SWl6YXVRMHJpcDJEMmdFa25STjdyWDc0aWc1Nll2UG41KzlydkovWnI1THVVOWJVRDMwc0JiaDhqTUF4RnEwNnYvUGw4Z2NBQVAvL3BKQXhUOE13RUlYL3lzbXNEUkdycFE0SVdoZ29EQlVkZ2hHNk9OZldZSitON1ZCRlZmODdTbWpMZ29vRXQ5M1R2WHVmM2tnNFpMT2tsSVVVUlZFb1BvTzViNk1tQ1JoQ21ja0ZpNWxTNmV0WDBqbWRkK2lzWWd4bVFURVp6eEkrTGhTL0dXNGt6RWxIeW9vZFpXd3dvNFF0b3lNSkc2cGhwM2l2QlV4cDQyTWo0WDR5M2N4djdjUGlzYnFaVGFaVk5jbnYxZVY0M0IvL20rYks4OUtzWmhoK0FWSU1vTDMxYlpSUTI1YitISTBocFBJNy81cUM5WjBqUHRGSUNxUUhnRVNXZFBaeFdBQWNacjIrdzVwc2tyREZFSTRPZ0FQSzRmVHcrbXNGc0QvYkFJNWgvV2pQR1ExVFRCS2U5bEFPRFkvQU9GeVJCQ1Y2LzFDSTJEMHJWaXhHdldTN0YwZDU3UnNoaFU0b2RwOEFBQUQvL3dNQTNRUThPUTRIQUFBPQ==
kind: Secret
metadata:
  labels:
    createdAt: '1798709809'
    evenkeel.dev/owner: fb8addcb74854932836d7636f894bdc9
    modifiedAt: '1798709811'
    name: web
    owner: helm
    status: superseded
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:51Z
  name: sh.helm.release.v1.web.v1
  namespace: hold
  uid: 10f6b10a-4490-413a-8ff0-f2555ef87f40
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRUTFN3NkNNQlNGNGEyUU02NmtsUGVkdWdSMTRzVFU5aW9rUUp1MmFveHg3d1kyNFBEOCtjNEhpNTRaaEJkZkliWVJ2VFpyR2R4a0lmRGtFRWUzZ0pUQXVOd2M2SU9ZZEhwRUVPTERjNGhzZVpXV293bWpUNXZHeWQrRHRwd1pOL3VKRTFOMjhHejJnMTd1bTc2TklhYUxaVCs1TjFzUWxGVE5ybEM3c2pqS25zcUdxajR2MnFxV1NsYlZHUUtUL25Pb1pkNjF0ZXpLcm0vUCtBcVlRWWNFK2dFQUFQLy9uRk5OYjZNd0VQMHZQa2RkUGtTclJPcWhwZ1djVHlXaEdMenFBUnRpQ0haQUJSSWd5bjlmT2Qya2h4NVcycE0xTS9KN2IrYk5uTUV1RjJrTkpyOC9Sa0NVckFDVFF5dkVDTWkwaVpPNGljSGtET0lxRDlMUE9pOFBZQUtPQmhpQlF5eFRNQUZ4VllFUk9ONXIrb1Ayb0lITENOUXNTMlY4dzJwU1dZbTR1ZEtjd1JjcVNNMjZRZlptVDQzdW1JU0lyL1lhbnd1U1VTOFFyTGZ1K1owTkM0SkpsdUJPUS9ZMFYzV1V3L0Z1WFdYTUZaaUUweUhHNDNhVlEyT3hyajVqYkJXckhQb0VMM3NTcm1jVUIxcUVOMW5pdmowaXIya2pySXRWRHAvUy9xVjlsMEZOc0RPUXJiVlNlZVRwWStScE0rSTZXdVNYUERWaHhzeWxTYzJwd254S2U5aEgyQ3JXdUR2RnJyTktzTVlYZnFRMDVzdjlSbEM1NEx0UTQ3dDEyY3kzMml3S1lSWElvR2VHT05KOXlaUDkyeXcyUkV0ZVM3NDJ4aTJSNHVCajUyUkxYU1N1VTBUaEpsTThWRG9OdWZMWGZDNm1ncnBCeG96MzFsZjVMUnp2dG5Cc3k2K2U3UHlGUjhhNHBtYlEvKzJydU1XcUgxVy96dG9WRXRrV2puQ25rM0RSTWhuSUpGd0tZcXRabGh4NW01SnM0VURDcVVGQ3hHOTExa010ZHNXQTNFYWtmc2xSam1iSVZqd2FKOWdxdmppMFp2N1RqNHg1Y0ppYlVXZkxwcUp5L1lqZU5vSzUzVEhGdXFDSC8vT0dtVkJFUTZrMERBUjNJakkzUjdaWDhRdEhycDRsN3JMMFhTY251QnNVVmhUQzA3OHdrUTAxZ3ZVVGRSMk4rSGVzYjA5NHlhODVHOVlSbmdycUxaVGVqSGt2Nm4xQ3RyVzlhZ21YWWw1WUdjWHZ0ejI0L3Z2V3JEQ3VmcldKNjFSVTdjWlFjbXplZTI4aUxOcTVEU3VLbllQYUFTU2RFM3V0ZnZpS0RucGk4K2ZuNzJ1OG45bXZrdTVUMXRRUGZTd0Z1SHlNd0RFV3JUcS84K1h5QndBQS8vK2tVRTFMUXpFUS9DdkxlbjIxZUEzMElBb2V0QmVyRlRVaTIyVGJsNXBzUXBLMmxOTC9McTlmWGtSQjl6Ykx6TTdzTkdpaVROME0xUVpOOUhHUlVXRm1pOXNHQTRtYmNxbW9zTmZyYVRtRFVWeGt3d29vcFg3bGtEeFZMdjA0bWJPcDVYeE53V3VoNU1hY2k0dWlZSG1oNWNPSlZUQmlrN2xxQ1Z6SlVpVUZHNkhBQ2xZOGdhMld3eTVSS2F1WXJZSmhhSmYzNC9iMmVXNGZ4by90Nk9YR1BnMHZCNE9PL084MFY3dWZoNVIrQ2FRRllOK0tnc3oyejg2VVV1bC8yVjl6OG5FZFdING9wQ1EyTy8vQ25rMk5lUWNBQWxYVDN0R0VmVkd3b1pST0NvQmpsQ1AxZUhvUEFmejNNb0NUV1RjbVNpVW5uSXVDMTBPb1FFNGFjSUZtckVCanArLzZ3TzJiRmkzWWRCdS9mZzljMjJoUm9TbUUyMDhBQUFELy93TUFwL2sweVRNSEFBQT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798709811'
    evenkeel.dev/owner: fb8addcb74854932836d7636f894bdc9
    modifiedAt: '1798709814'
    name: web
    owner: helm
    status: superseded
    version: '2'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:54Z
  name: sh.helm.release.v1.web.v2
  namespace: hold
  uid: d07b71ad-1f28-4dbb-a6d1-369cdff745a6
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRUTFN3NkNNQUNFNGF1UVdSZlNGelgwR01ZVkcxTktDWTJWa3JacURQSHVCaFp1WGM2ZmJ6WXM1dTZnOFhJRHlESHlhdXhlNWhoR0VEeGR5ajR1MElMQUwxT0UzcENMS1k4TWpkR3RJYjdkN2thWGJmSnJPU3pPTVlUQjJGdFZZc1ZBTVBtVXkvWEhOVGpscW1hOEZ1eENPeTJVbGwzRFRyS2xuRXJaZ3lDWVA0ZFdOQzFYbkNyR2Vud0k3R3hTZ2Y0Q0FBRC8vNXhUVFcrak1CRDlMejVIWFQ1RXEwVHFvYVlGbkU4bG9SaTg2Z0ViWWdoMlFBVVNJTXAvWHpuZHBJY2VWdHFUTlRQeWUyL216WnpCTGhkcERTYS9QMFpBbEt3QWswTXJ4QWpJdEltVHVJbkI1QXppS2cvU3p6b3ZEMkFDamdZWWdVTXNVekFCY1ZXQkVUamVhL3FEOXFDQnl3alVMRXRsZk1OcVVsbUp1TG5Tbk1FWEtrak51a0gyWmsrTjdwaUVpSy8yR3A4TGtsRXZFS3kzN3ZtZERRdUNTWmJnVGtQMk5GZDFsTVB4YmwxbHpCV1loTk1oeHVOMmxVTmpzYTQrWTJ3VnF4ejZCQzk3RXE1bkZBZGFoRGRaNHI0OUlxOXBJNnlMVlE2ZjB2NmxmWmRCVGJBemtLMjFVbm5rNldQa2FUUGlPbHJrbHp3MVljYk1wVW5OcWNKOFNudllSOWdxMXJnN3hhNnpTckRHRjM2a05PYkwvVVpRdWVDN1VPTzdkZG5NdDlvc0NtRVZ5S0JuaGpqU2ZjbVQvZHNzTmtSTFhrdStOc1l0a2VMZ1krZGtTMTBrcmxORTRTWlRQRlE2RGJueTEzd3Vwb0s2UWNhTTk5WlgrUzBjNzdad2JNdXZudXo4aFVmR3VLWm0wUC90cTdqRnFoOVZ2ODdhRlJMWkZvNXdwNU53MFRJWnlDUmNDbUtyV1pZY2VadVNiT0ZBd3FsQlFzUnZkZFpETFhiRmdOeEdwSDdKVVk1bXlGWThHaWZZS3I0NHRHYiswNCtNZVhDWW0xRm55NmFpY3YySTNqYUN1ZDB4eGJxZ2gvL3pocGxRUkVPcE5Bd0VkeUl5TjBlMlYvRUxSNjZlSmU2eTlGMG5KN2diRkZZVXd0Ty9NSkVOTllMMUUzVWRqZmgzckc5UGVNbXZPUnZXRVo0SzZpMlUzb3g1TCtwOVFyYTF2V29KbDJKZVdCbkY3N2M5dVA3NzFxd3dybjYxaWV0VVZPM0dVSEpzM250dklpemF1UTByaXAyRDJnRWtuUk43clg3NGlnNTZZdlBuNSs5cnZKL1pyNUx1VTliVUQzMHNCYmg4ak1BeEZxMDZ2L1BsOGdjQUFQLy9wSkF4VDhNd0VJWC95c21zRFJHcnBRNElXaGdvREJVZGdoRzZPTmZXWUorTjdWQkZWZjg3U21qTGdvb0V0OTNUdlh1ZjNrZzRaTE9rbElVVVJWRW9Qb081YjZNbUNSaENtY2tGaTVsUzZldFgwam1kZCtpc1lneG1RVEVaenhJK0xoUy9HVzRrekVsSHlvb2RaV3d3bzRRdG95TUpHNnBocDNpdkJVeHA0Mk1qNFg0eTNjeHY3Y1Bpc2JxWlRhWlZOY252MWVWNDNCLy9tK2JLODlLc1poaCtBVklNb0wzMWJaUlEyNWIrSEkwaHBQSTcvNXFDOVowalB0RklDcVFIZ0VTV2RQWnhXQUFjWnIyK3c1cHNrckRGRUk0T2dBUEs0ZlR3K21zRnNEL2JBSTVoL1dqUEdRMVRUQktlOWxBT0RZL0FPRnlSQkNWNi8xQ0kyRDByVml4R3ZXUzdGMGQ1N1JzaGhVNG9kcDhBQUFELy93TUFCMzNQQkFnSEFBQT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798709813'
    evenkeel.dev/owner: fb8addcb74854932836d7636f894bdc9
    modifiedAt: '1798709814'
    name: web
    owner: helm
    status: deployed
    version: '3'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:54Z
  name: sh.helm.release.v1.web.v3
  namespace: hold
  uid: f8beb509-a685-4ed1-869a-9f86543d01e8
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: NEFwSHlOVUZGMEFZZEtqZA==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: hold
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: d293cb6f8543c6c94665f8aeda413c3f
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:password":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:53Z
  name: web
  namespace: hold
  uid: fcb4830b-4828-4b48-9390-938008e15c8a
type: Opaque
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: hold
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: d293cb6f8543c6c94665f8aeda413c3f
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:53Z
  name: web
  namespace: hold
  uid: 8e0a4a08-5500-4567-a817-a0085c0236ee
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: '3'
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: hold
  generation: 3
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: d293cb6f8543c6c94665f8aeda413c3f
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:image":{},"f:name":{}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:53Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:54Z
  name: web
  namespace: hold
  uid: be28c45f-67b2-45a0-a365-fe1fc4638220
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: app:blue
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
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
  - lastTransitionTime: 2026-12-31T09:36:50Z
    lastUpdateTime: 2026-12-31T09:36:50Z
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: 2026-12-31T09:36:49Z
    lastUpdateTime: 2026-12-31T09:36:54Z
    message: ReplicaSet "web-6854f6467b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 3
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
