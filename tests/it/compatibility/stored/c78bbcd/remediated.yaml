apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  finalizers:
  - finalizers.fluxcd.io
  generation: 2
  managedFields:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chartRef":{"f:kind":{},"f:name":{}},"f:interval":{},"f:upgrade":{"f:remediation":{"f:retries":{}}}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:37:01Z
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"finalizers.fluxcd.io\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:01Z
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:colour":{},"f:refused":{}}}}
    manager: test
    operation: Update
    time: 2026-12-31T09:37:02Z
  - apiVersion: helm.toolkit.fluxcd.io/v2
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:conditions":{},"f:failures":{},"f:history":{},"f:inventory":{".":{},"f:entries":{}},"f:lastAttemptedConfigDigest":{},"f:lastAttemptedGeneration":{},"f:lastAttemptedReleaseAction":{},"f:lastAttemptedReleaseActionDuration":{},"f:lastAttemptedRevision":{},"f:observedGeneration":{},"f:storageNamespace":{},"f:upgradeFailures":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:06Z
  name: web
  namespace: remediated
  uid: c07240f0-52e3-46df-91fb-309f5fcad4cf
spec:
  chartRef:
    kind: HelmChart
    name: app
  interval: 1s
  upgrade:
    remediation:
      retries: 1
  values:
    colour: red
    refused: true
status:
  conditions:
  - lastTransitionTime: 2026-12-31T09:37:06Z
    message: Failed to upgrade after 2 attempt(s)
    observedGeneration: 2
    reason: RetriesExceeded
    status: 'True'
    type: Stalled
  - lastTransitionTime: 2026-12-31T09:37:06Z
    message: Helm rollback to previous release remediated/web.v3 with chart app@1.0.0 succeeded
    observedGeneration: 2
    reason: RollbackSucceeded
    status: 'False'
    type: Ready
  - lastTransitionTime: 2026-12-31T09:37:06Z
    message: 'Helm upgrade failed for release remediated/web with chart app@1.0.0: ConfigMap/web: data[the server refuses this key]: Invalid value: "the server refuses this key": a valid config key must consist of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
    observedGeneration: 2
    reason: UpgradeFailed
    status: 'False'
    type: Released
  - lastTransitionTime: 2026-12-31T09:37:06Z
    message: Helm rollback to previous release remediated/web.v3 with chart app@1.0.0 succeeded
    observedGeneration: 2
    reason: RollbackSucceeded
    status: 'True'
    type: Remediated
  failures: 2
  history:
  - action: rollback
    apiVersion: v2
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    digest: sha256:8f916053d5d9a6156ad1a1f4be930df14b1f0e1fcf3941304fe2df05282b1784
    firstDeployed: 2026-12-31T09:37:01Z
    lastDeployed: 2026-12-31T09:37:05Z
    name: web
    namespace: remediated
    status: deployed
    version: 5
  - action: upgrade
    apiVersion: v2
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:9ea4c54de58a55cf61529f30a6bc3ec8ff218cea87cd9e6f8875559710a23fe0
    digest: sha256:9beff28c6d3ffb7af686441d0309a6191f91f8fdc782591de6e5ae246dc0f902
    firstDeployed: 2026-12-31T09:37:01Z
    lastDeployed: 2026-12-31T09:37:04Z
    name: web
    namespace: remediated
    status: failed
    version: 4
  - action: rollback
    apiVersion: v2
    chartName: app
    chartVersion: 1.0.0
    configDigest: sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    digest: sha256:27c1a8a20d4f51910a72e9d049e01c7b3bb5192b2845a221cd1fef952ece2f72
    firstDeployed: 2026-12-31T09:37:01Z
    lastDeployed: 2026-12-31T09:37:03Z
    name: web
    namespace: remediated
    status: superseded
    version: 3
  inventory:
    entries:
    - id: remediated_web__Secret
      v: v1
    - id: remediated_web__ConfigMap
      v: v1
    - id: remediated_web_apps_Deployment
      v: v1
  lastAttemptedConfigDigest: sha256:9ea4c54de58a55cf61529f30a6bc3ec8ff218cea87cd9e6f8875559710a23fe0
  lastAttemptedGeneration: 2
  lastAttemptedReleaseAction: upgrade
  lastAttemptedReleaseActionDuration: 0s
  lastAttemptedRevision: 1.0.0
  observedGeneration: 2
  storageNamespace: remediated
  upgradeFailures: 2
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/+xZbXPjthH+Kxp8cTuVRQB8AaFP9cnXxs3lzrUv12mSmwwILCRUFMGCoHyOx/+9A5KSJVuyfdM2M+3kE4ndB2+72Bcs7pC2biU8mpIxsjcVODS9Q3Nn2xpN0QLK1cRbWy6Nn+iy/SLVxFg0RktTKTRF30C5uoISRANojCqxgqYWEtAUOViBMsKDGhhoim6gQPdj1CyEC53DMHCLpkgBJhIIF0SnHAAYTiTQWIDmWjCuQSRJkWBMORMMsiJNs0LTNNeaKEmoRGMElXcGGjT98Q45WJvG2KrbkgPRhF90UTVelGW3HiG92SWiMZpDBU70ZDJGK1EZDY3/RjQLNA1Lpmk2jdNMMpbEEiQIjplmnGpBWEZ1DlixIktTnqVMMZJwKQuigIokzaEgjNAMo7AeaZ06N3NoPJqimGlRJLjIQaVEyxxjojkmAkByrnNIYsYopQlVlBOAOBZU5VqLVPOM0ziMKBfC+U/g+i0jMsGTQA4qRRTT7JTQ05h8xHwasykmkziNU5Zn7Ac0Rk27WgkXdHAN0oGPbqAYCaVAjUczW2kz/07Uu8RzqEt7u4JqBxrGCb1lGOe99QtTzcO6bH37QaNp1ZZlmElKgICeetfCGLVV7ewaKjTVomzgfryrOLqjuE+ibKGZLUQ131fe9/XcCQWPlEePKY+msVZEqYxoBiLmTDGBZZ7JXCUizQqcYkJkoYWQOGUMq5RyBhmNEww6pvEB5cVYJpmGNFcq1izLGaUEMs0455LjguE8yQmAJFKJOMOMaaxTAEl5TlNZfLXy4gnOYxIn+BntyV5Qj/W3JT/S4ED/Wh12OntBifGOEq9sML03Qi53NRioRU97lQr/D+wvnvAs5XFOKP91VUi+1gaT/4INMpUzlhMlGKYkpqrIc14onWnMCGZaMsZBQpZyLAjPY6JZnOKMSgK5CNb2VIFFKhWVSZpwKjPgtNA5F2lGQNMizkjOFIdYx5IrRWnGEiVpllAKOWFKxRK+WoHJJOU5ZiTD/H/ABtPfbPCpCtNJjHEeZzlPf10Vxq+wwc9jZKq69U3Iw5oaZJ8pOVDdjOGAUgExlQUBianCBJSI05wUhDJJNEBcYCVDkKegskJoGnNGicCxyikQmqExWnf2/GCXHEQi00RBmos0lTojKeU6xiIrZAwy15qSXILImVQcMp3nLE1TzggWNNawdYNoikRd/7E3ofsxqk3VbQPCflFGCc+k1lpSnGBIJOckzqHQCYlFnPIk4TKEZIwFAKQ65oQLqTImikRh3sXL0srlMbtMac4ZS/Kg1BWsLJre3Y/3PZppNh5rEL+9qT4U/wDZyft+jEprl209NJZtAQ+OYU0mcTIJeYCozUAOGScSamWa0HIwN43vveBkmTcTY6M1CR2eR0TftV54U83/BsXC2mV/5trBnb7c/ZMojeoGONsgL21p5O2/0/eNqVR/fF8/xLH11wa+eKg6ie0L5jAnmrWNt6sraGzrJJyDNpV5GOy4nI/xorPLi2twa9N5fFHXzaZD9xfNbOVdyFHc1ea4PDDPBaxsdQ1+l7a1/x3iFdSlkWIfeS1FuTNpdO2FB92WA6r1C6i8kQc2c4QVXUOpr9vu1IbVws1z4I92CdUezDrzy+HZDnCid1aKcpjtTEpompcG213f1/e4akt4RYdjw9tGitJU8+2mdgjRN2EoW3lRXlp1NvDAPQbSJ4RnehbCy0U/2+Y3mjlb/cUWu6S+KcF5o4OSYN8ODjOi2QP52swrU82v4J9tyHxCULFOmeqpJg8zonfDLV2ZRto1uNu9Tgeo0dtK1dZU/rrszQbWUC0ByomCdbQmoqwXghyjR7MQEB6KAwHk9zf9mBS9DQQ0Rrq0N7K3yImoTQNuDW6v6wuI6E+lvbmWC1iJV4AvnbHO+Nt3sIbyse86XALpD8lRXrRfGFl23sz8AofA5EVA9O3A3qypAn9j3dJU8z2hHCJHF5dnSjlomqOAav4K9qwUxzHve+I25hwEDe53dnF+FSBWwf7i9wjRVVt5s4LNtHU3dI/c/keXVp2bxrV1kMubVs07l+oKISfHHd1z7GhWto0Hd2U7l/1a6EOofLbHa0Z9NNwQAPc38IQYnUMn2kFYBwCbSDorhVm9AvIRVnUpPDwP3TiGRpjS1uH6Z912mU+J0UXju+rhMdbs/cUz3J3I/BLko5gfRv3wsa0qKA8yt/7sGOv5RQ6YnRnkAlQbIsie+g6Rty5oo8JB5EfcxTPc6E0rl50ZPAd6+8WDq0R5FsKLkC/B/2z8FdS2Md662xewwfN1rv8VuFcP+mF2sY/11on5vlk8oUWz64tzZ9ZdmD7IfW+70sVB3nVPnIlaSOMPThptMBulPQF8smW7gjPvhVwMueIzIGeK1sPW1Xa7ChrduoMuUV3VtoLKhzSy7WHR9o7aNzdxe+Buomr3a/rKTdd6Z1bGX4WLa99+v63f981eOsPfpbNfbj90nnYY9zJcgRoPle93cJi68Ti9u97+9DLZH8+qt19APqZdWuf/ZN2NcOoJ6+marNpxXQ8peYA85PgbVn/k/tpaH9KEnVy9C1ehFrD539wcHhpnUtp2I9eB9nQ9Q/bd52yfu+vmWW3CrfHzGC3+s7WxcN92tg/m0zvk2nBp1TxmFCeJ0pRjodKQtVi7HFbQZ2DdHbauy3DIb4TpFtpWpn8bCSdvU2rSwpStg00tqna2GCp+PWFu1lB9Hx6O9qom05ESXvzoFzDqc6+RA9020Iz8wjSjJdx+no4uqnW4Ro660sR09BN6Bv4Tmo5EQBo1kt1MgTpatY0P7XD+RlaPOo9ctStwRoYKjRPSg2vGo5PTk/Ho5OeTkXWjk8nJ6HcwmU9GJ0u4nYSnqpPxqON8+/bvP78/++7tpr2E29OB72AOX0ZtA2qkreuX0oliZJrRyY+nk5/F6S9npz/gU/75Dye/D7oxVRB28F/TO/RgstHDS1mQVf+oFuxkOIFH+d19cqcMdRh3P0bSqVDq6Wo0rat6zQ/PZXfIajRFOE40y5LwnMYlDQ8YUhEsM5BY0hhTkDlAkqZJJhOVaCkTrFUiEpVJHYvubWQ4Lg2a4jFq+yJL05WCwwNb+JYiVGzvDhWP92o0TytJoZzTNGIeHhF/O1li72SFmtbHrhY+GOnRujUPTxmEZFmoj5nm+42Fb2vJXbGsgdA/3Jqsk13ZDj32BsHY7+//BQAA//8DAD2ITOY6HgAA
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
    time: 2026-12-31T09:37:05Z
  name: evenkeel.pin.remediated.web
  namespace: remediated
  uid: c676d06a-6bf4-438a-a1cb-46c7d4a68af9
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVUS1FRckNNQkJHNGF2SXYwNmxhV2lyY3dQM3J0eElURVlNcEduSXBJb1U3eTcyQmk3ZjQxdVI3TVFndlBnR3RZVms2MzZuOE1RKzJNb2VDazh1RXVZRTBnb2gzV2ZRQ3FtMkxnS0NMSm1Mc04ra1ozRWw1THBwbkpKVUcrUE96Vk9PWEJrSzkxQ2tYajNuT0wvWmc5QzEzZERvcmpINjNCN0pqTlRxdmVsTlB4Nkc4UUtGYVAveEh3WDNzS1dDdmdBQUFQLy9uRk5OYjZNd0VQMHZQa2RkUGtTclJPcWhwZ1djVHlXaEdMenFBUnRpQ0haQUJSSWd5bjlmT2Qya2h4NVcycE0xTS9KN2IrYk5uTUV1RjJrTkpyOC9Sa0NVckFDVFF5dkVDTWkwaVpPNGljSGtET0lxRDlMUE9pOFBZQUtPQmhpQlF5eFRNQUZ4VllFUk9ONXIrb1Ayb0lITENOUXNTMlY4dzJwU1dZbTR1ZEtjd1JjcVNNMjZRZlptVDQzdW1JU0lyL1lhbnd1U1VTOFFyTGZ1K1owTkM0SkpsdUJPUS9ZMFYzV1V3L0Z1WFdYTUZaaUUweUhHNDNhVlEyT3hyajVqYkJXckhQb0VMM3NTcm1jVUIxcUVOMW5pdmowaXIya2pySXRWRHAvUy9xVjlsMEZOc0RPUXJiVlNlZVRwWStScE0rSTZXdVNYUERWaHhzeWxTYzJwd254S2U5aEgyQ3JXdUR2RnJyTktzTVlYZnFRMDVzdjlSbEM1NEx0UTQ3dDEyY3kzMml3S1lSWElvR2VHT05KOXlaUDkyeXcyUkV0ZVM3NDJ4aTJSNHVCajUyUkxYU1N1VTBUaEpsTThWRG9OdWZMWGZDNm1ncnBCeG96MzFsZjVMUnp2dG5Cc3k2K2U3UHlGUjhhNHBtYlEvKzJydU1XcUgxVy96dG9WRXRrV2puQ25rM0RSTWhuSUpGd0tZcXRabGh4NW01SnM0VURDcVVGQ3hHOTExa010ZHNXQTNFYWtmc2xSam1iSVZqd2FKOWdxdmppMFp2N1RqNHg1Y0ppYlVXZkxwcUp5L1lqZU5vSzUzVEhGdXFDSC8vT0dtVkJFUTZrMERBUjNJakkzUjdaWDhRdEhycDRsN3JMMFhTY251QnNVVmhUQzA3OHdrUTAxZ3ZVVGRSMk4rSGVzYjA5NHlhODVHOVlSbmdycUxaVGVqSGt2Nm4xQ3RyVzlhZ21YWWw1WUdjWHZ0ejI0L3Z2V3JEQ3VmcldKNjFSVTdjWlFjbXplZTI4aUxOcTVEU3VLbllQYUFTU2RFM3V0ZnZpS0RucGk4K2ZuNzJ1OG45bXZrdTVUMXRRUGZTd0Z1SHlNd0RFV3JUcS84K1h5QndBQS8vL1Vra0ZMQXpFUWhmL0tFSy9kWFhxVFFFK0tYblF2TFJVaElMUFphVGMybVlRa2E2M2dmNWR0M2JKNjhTS0k3eFRJZTd4OE01a0poMncybExLUW9pZ0t4UmV3OUgzVUpBRkRxREs1WURGVHFuenpURHFuOG9ET0tzWmcxaFNUOFN6aFphNjR4WXhTTVVEQWxQWSt0aExxaC9ucTBkMmsyblhMK3ZieWJiVU85V3EvV0NqZUdXNGxMRWxIeW9vZFpUekhMVFprMC9FSTBKRjFaZmJlN2t3dU43Wi8xVzFwZk1Yb1NNS2VtaDlkS2VBQUVzbFJhekJUT3lRbThkOEExdDc2UGtwb2JFOGoycFhuamRuZVkvaVBkQmhDcWdiRUU4czFCZXNQanZodlY1VUM2V05YSWtzNisvaFo3RERyN203NkZCZ0l6cVVqOFdpZkVnejZRdkU5REhDdUhhUTlaelJNY2VvdndEamNudVlyVDU5Z3ZCb0JIQnBXTEdZQ1E3Q0hKMGU1ODYyUVFpY1U3eDhBQUFELy93TUFFOXJvVTFBSUFBQT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798709821'
    evenkeel.dev/owner: 074738e911e2a74de5ce071ee393ee38
    modifiedAt: '1798709824'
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
    time: 2026-12-31T09:37:04Z
  name: sh.helm.release.v1.web.v1
  namespace: remediated
  uid: 144b63c6-6576-46ad-946e-9a3f14866bf4
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRTUVQwK0RRQkRGdjhwa0xxdHhRVnJzdjcwMXBpYkcxSk1YV3hzeVpRZllsQUxaWGFpMThic2JVSzk2Zk8vOUpqUHpMbGpSa1ZIaGlmY29CK0VhU252SDhwRzFJYzhhSlhac25ha3JWR09KcHNwcVZCZDBubnpyVUdGR3Bod296UzYxcHZFRGlRK0REYjZHdHNrdGFWWndYMWVaeWRmVTNKNTRyMENUcDYwdkdCemJqaTFZemxySERueGhIQno0dkZQd1dIVlVHZzBkbFMwcmVNTS84RGRVUUQxcE5LVERwdDZGWSt0OHI1MXhIdW9NcUd3S3F0b2pXNU5DV3BDbDFMTjFFa1FnSkloRVFHMUJoQUt1T014REVBYytoMzB4UXNLUVBLMWVrK2ZsZXZXckQzd09mbkxMT2I5RDYxaERWdHZ2VTZpdkE0d0RzUTNDaElLUFpiQ0pnc1h1Umx5anhNeFk1eFBOVFZtZldhUENjVFNlQnFOeEVJOWVvb1dLWnlvYWhmRWtuc3ptMDlrR0paYjBIeCtIMFR3ZXhYZFJQL0Fwc1gvUm8vb0NBQUQvLzV4VFRXK2pNQkQ5THo1SFhUNUVxMFRxb2FZRm5FOGxvUmk4NmdFYllnaDJRQVVTSU1wL1h6bmRwSWNlVnRxVE5UUHllMi9telp6QkxoZHBEU2EvUDBaQWxLd0FrME1yeEFqSXRJbVR1SW5CNUF6aUtnL1N6em92RDJBQ2pnWVlnVU1zVXpBQmNWV0JFVGplYS9xRDlxQ0J5d2pVTEV0bGZNTnFVbG1KdUxuU25NRVhLa2pOdWtIMlprK043cGlFaUsvMkdwOExrbEV2RUt5Mzd2bWREUXVDU1piZ1RrUDJORmQxbE1QeGJsMWx6QldZaE5NaHh1TjJsVU5qc2E0K1kyd1ZxeHo2QkM5N0VxNW5GQWRhaERkWjRyNDlJcTlwSTZ5TFZRNmYwdjZsZlpkQlRiQXprSzIxVW5uazZXUGthVFBpT2xya2x6dzFZY2JNcFVuTnFjSjhTbnZZUjlncTFyZzd4YTZ6U3JER0YzNmtOT2JML1VaUXVlQzdVT083ZGRuTXQ5b3NDbUVWeUtCbmhqalNmY21UL2Rzc05rUkxYa3UrTnNZdGtlTGdZK2RrUzEwa3JsTkU0U1pUUEZRNkRibnkxM3d1cG9LNlFjYU05OVpYK1MwYzc3WndiTXV2bnV6OGhVZkd1S1ptMFAvdHE3akZxaDlWdjg3YUZSTFpGbzV3cDVOdzBUSVp5Q1JjQ21LcldaWWNlWnVTYk9GQXdxbEJRc1J2ZGRaRExYYkZnTnhHcEg3SlVZNW15Rlk4R2lmWUtyNDR0R2IrMDQrTWVYQ1ltMUZueTZhaWN2MkkzamFDdWQweHhicWdoLy96aHBsUVJFT3BOQXdFZHlJeU4wZTJWL0VMUjY2ZUplNnk5RjBuSjdnYkZGWVV3dE8vTUpFTk5ZTDFFM1VkamZoM3JHOVBlTW12T1J2V0VaNEs2aTJVM294NUwrcDlRcmExdldvSmwySmVXQm5GNzdjOXVQNzcxcXd3cm42MWlldFVWTzNHVUhKczNudHZJaXphdVEwcmlwMkQyZ0VrblJON3JYNzRpZzU2WXZQbjUrOXJ2Si9acjVMdVU5YlVEMzBzQmJoOGpNQXhGcTA2di9QbDhnY0FBUC8vMUpJN1QwTXhESVgvaW1YV1B1akNFS2tEZ3BFeXRCSUlGQW01aWNzTnpVdUpiNkZDL2Uvbzl0S3FzTEFnSVR4bDhNbnhkK3dCbWhSWDdoblZPNXJrVTF0UVlXR0xBeXk4YWl0YlZGSmEzZzB3VUhRcnJvSUtoOE9oam1ld1NHMHhySUJ5SGd1SDdFbTRqdFB5aFkzVTBaYUMxNUd5dStOU1hZb0tOaE1kTFFrcEhRRXkxZnFhaWxYd2NOK2NQM28vNCt2SHlUemN6bTdQNVdKK09aM3F1SGJSS2xpd0tTdzZCaFk2eWowdDJkZjlFNkJoSDBhU2tsODdHYTE4KzJic3lLVnhwTUFLWG5uNVkxZk4xSUVVRG13ZENkdE9jU0wvRGVBKzNzNWsvN3MwREpYTGhndjBTVmVReGxWWTgxYUJSbzBIL0t2OWdtYVUvMk1DbEhNZGR6SDBMTmVjZmRvR2puKzd6cHJaN0wwcWV6YVN5cWR4SURITnpla28wQkVjVFEvRWgvWlRncTYrVUh3WEF4eHR1eklwQ3JuSTViUi9DQzdRYzUrditqeVVRL1h6QjNKUlJ4d2c1ZXkzVDRHbFNSWVZta3E0K3dBQUFQLy9Bd0R0VkJqZnF3a0FBQT09
kind: Secret
metadata:
  labels:
    createdAt: '1798709823'
    evenkeel.dev/owner: 074738e911e2a74de5ce071ee393ee38
    modifiedAt: '1798709823'
    name: web
    owner: helm
    status: failed
    version: '2'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:03Z
  name: sh.helm.release.v1.web.v2
  namespace: remediated
  uid: 56d2dce4-f8af-4a48-918e-e853887877c8
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRUS1RRNkRJQlJHMGEyWWI0eEdKUDdBTXBxT25EUW96NVFVaFFDMmFVejMzdFFOZEhodnpvRk5yd1NGRjAxZ1o2U2c1OStKdEpLeE9wTUJ3NU5pc242REVneDJXenpVZ1pSMTNoTVUwaDRvSmpLbk5KVG1hRU0rTlM3ZXVVblBqeUw3Z29OaHNUSGxtNkhnL0pzTUZKcTY2VXJlbElKZmE2bEVyMnBlaVZhMC9kRDFJeGljL3VkRkpidFdpb0UzY3NTSFliN3JtS0crQUFBQS8vK2NVMDF2b3pBUS9TOCtSMTArUkt0RTZxR21CWnhQSmFFWXZPb0JHMklJZGtBRkVpREtmMTg1M2FTSEhsYmFrelV6OG50djVzMmN3UzRYYVEwbXZ6OUdRSlNzQUpOREs4UUl5TFNKazdpSndlUU00aW9QMHM4Nkx3OWdBbzRHR0lGRExGTXdBWEZWZ1JFNDNtdjZnL2FnZ2NzSTFDeExaWHpEYWxKWmliaTUwcHpCRnlwSXpicEI5bVpQamU2WWhJaXY5aHFmQzVKUkx4Q3N0Kzc1blEwTGdrbVc0RTVEOWpSWGRaVEQ4VzVkWmN3Vm1JVFRJY2JqZHBWRFk3R3VQbU5zRmFzYytnUXZleEt1WnhRSFdvUTNXZUsrUFNLdmFTT3NpMVVPbjlMK3BYMlhRVTJ3TTVDdHRWSjU1T2xqNUdrejRqcGE1SmM4TldIR3pLVkp6YW5DZkVwNzJFZllLdGE0TzhXdXMwcXd4aGQrcERUbXkvMUdVTG5ndTFEanUzWFp6TGZhTEFwaEZjaWdaNFk0MG4zSmsvM2JMRFpFUzE1THZqYkdMWkhpNEdQblpFdGRKSzVUUk9FbVV6eFVPZzI1OHRkOExxYUN1a0hHalBmV1Yva3RITysyY0d6THI1N3MvSVZIeHJpbVp0RC83YXU0eGFvZlZiL08yaFVTMlJhT2NLZVRjTkV5R2Nna1hBcGlxMW1XSEhtYmttemhRTUtwUVVMRWIzWFdReTEyeFlEY1JxUit5VkdPWnNoV1BCb24yQ3ErT0xSbS90T1BqSGx3bUp0Ulo4dW1vbkw5aU40MmdybmRNY1c2b0lmLzg0YVpVRVJEcVRRTUJIY2lNamRIdGxmeEMwZXVuaVh1c3ZSZEp5ZTRHeFJXRk1MVHZ6Q1JEVFdDOVJOMUhZMzRkNnh2VDNqSnJ6a2IxaEdlQ3VvdGxONk1lUy9xZlVLMnRiMXFDWmRpWGxnWnhlKzNQYmorKzlhc01LNSt0WW5yVkZUdHhsQnliTjU3YnlJczJya05LNHFkZzlvQkpKMFRlNjErK0lvT2VtTHo1K2Z2YTd5ZjJhK1M3bFBXMUE5OUxBVzRmSXpBTVJhdE9yL3o1ZklIQUFELy85U1NRVXNETVJDRi84b1FyOTFkZXBOQVQ0cGVkQzh0RlNFZ3M5bHBOemFaaENScnJlQi9sMjNkc25yeElvanZGTWg3dkh3em1RbUhiRGFVc3BDaUtBckZGN0QwZmRRa0FVT29NcmxnTVZPcWZQTk1PcWZ5Z000cXhtRFdGSlB4TE9GbHJyakZqRkl4UU1DVTlqNjJFdXFIK2VyUjNhVGFkY3Y2OXZKdHRRNzFhcjlZS040WmJpVXNTVWZLaWgxbFBNY3RObVRUOFFqUWtYVmw5dDd1VEM0M3RuL1ZiV2w4eGVoSXdwNmFIMTBwNEFBU3lWRnJNRk03SkNieDN3RFczdm8rU21oc1R5UGFsZWVOMmQ1aitJOTBHRUtxQnNRVHl6VUY2dytPK0c5WGxRTHBZMWNpU3pyNytGbnNNT3Z1YnZvVUdBak9wU1B4YUo4U0RQcEM4VDBNY0s0ZHBEMW5ORXh4NmkvQU9OeWU1aXRQbjJDOEdnRWNHbFlzWmdKRHNJY25SN256clpCQ0p4VHZId0FBQVAvL0F3QVNEc1l2VGdnQUFBPT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798709824'
    evenkeel.dev/owner: 074738e911e2a74de5ce071ee393ee38
    modifiedAt: '1798709825'
    name: web
    owner: helm
    status: superseded
    version: '3'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:05Z
  name: sh.helm.release.v1.web.v3
  namespace: remediated
  uid: df8c4122-aeb0-43c8-942e-096a6b0957de
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRTUVMwL0RNQkNFLzhwcUx3YmhoS1RwMDdjS0ZRbWhjdUpDSDZxMjhhYTFtcGRzcHlWVS9IZVVBRmM0enN3bnplNWNzYVNDVWVHRjl5aDc0V3BLTzhkeXdkcVFaNDBTejJ5ZHFVcFVRNG1tekNwVVYzU2VmT05RWVVZbTd5bk5McldtOWoySmo3ME52b0ttUGxqU3JPQ2hLak56V0ZKOWYrRzlBazJlMXY3STROaWUyWUxsckhIc3dCK05neE8zV3dWUDVabHlvK0ZNZWNNS052Z0h2a0VGMUpGR1E5bzNkUzRVamZPZGRzWjVxREtndkQ1UzJSUnNUUXJwa1N5bG5xMlRJQUloUWV3RVZCWkVLT0NHdzBNSTRzUnQyQTBqSlBUSjgrSnQ5ekpmTG43MWlkdmdKN2Q4NEhkb0hHdklLdnQ5Q25WemdIRWcxa0c0bytCakhxeWlZTGE5RTdjb01UUFcrWjNtT3E5YTFxaHdFQTNHUVR3SWt2ZzFtcWxrb3FJNFRFYkphRElkVDFZb01hZi8rR0U0bWsyalNUeU9aaXY4bE5pOTZGRjlBUUFBLy8rY1UwMXZvekFRL1M4K1IxMCtSS3RFNnFHbUJaeFBKYUVZdk9vQkcySUlka0FGRWlES2YxODUzYVNISGxiYWt6VXo4bnR2NXMyY3dTNFhhUTBtdno5R1FKU3NBSk5ESzhRSXlMU0prN2lKd2VRTTRpb1Awczg2THc5Z0FvNEdHSUZETEZNd0FYRlZnUkU0M212NmcvYWdnY3NJMUN4TFpYekRhbEpaaWJpNTBwekJGeXBJemJwQjltWlBqZTZZaElpdjlocWZDNUpSTHhDc3QrNzVuUTBMZ2ttVzRFNUQ5alJYZFpURDhXNWRaY3dWbUlUVEljYmpkcFZEWTdHdVBtTnNGYXNjK2dRdmV4S3VaeFFIV29RM1dlSytQU0t2YVNPc2kxVU9uOUwrcFgyWFFVMndNNUN0dFZKNTVPbGo1R2t6NGpwYTVKYzhOV0hHektWSnphbkNmRXA3MkVmWUt0YTRPOFd1czBxd3hoZCtwRFRteS8xR1VMbmd1MURqdTNYWnpMZmFMQXBoRmNpZ1o0WTQwbjNKay8zYkxEWkVTMTVMdmpiR0xaSGk0R1BuWkV0ZEpLNVRST0VtVXp4VU9nMjU4dGQ4THFhQ3VrSEdqUGZXVi9rdEhPKzJjR3pMcjU3cy9JVkh4cmltWnRELzdhdTR4YW9mVmIvTzJoVVMyUmFPY0tlVGNORXlHY2drWEFwaXExbVdISG1ia216aFFNS3BRVUxFYjNYV1F5MTJ4WURjUnFSK3lWR09ac2hXUEJvbjJDcStPTFJtL3RPUGpIbHdtSnRSWjh1bW9uTDlpTjQyZ3JuZE1jVzZvSWYvODRhWlVFUkRxVFFNQkhjaU1qZEh0bGZ4QzBldW5pWHVzdlJkSnllNEd4UldGTUxUdnpDUkRUV0M5Uk4xSFkzNGQ2eHZUM2pKcnprYjFoR2VDdW90bE42TWVTL3FmVUsydGIxcUNaZGlYbGdaeGUrM1BiaisrOWFzTUs1K3RZbnJWRlR0eGxCeWJONTdieUlzMnJrTks0cWRnOW9CSkowVGU2MSsrSW9PZW1MejUrZnZhN3lmMmErUzdsUFcxQTk5TEFXNGZJekFNUmF0T3IvejVmSUhBQUQvLzlTU1MydGJRUXlGLzRwUXRuNFF1aHZJSWsyNkNXazNxVjBLQTBXZWtYMG5ubGRIdWs1TnlYOHYxemMyVGpiZEJFcTFtb1hPSEgxSG1xQXJlUjAyYUg2aks3SDBEUTAyOWpqQnh1dGUyS1BSMXZQekJCUGxzR1pSTkRpZFRtMitnSWZTTjhjR3FOYTVjcXFSbEdWZVZvL3NWR1o3U3RGbXFtSEpUVUxKQm5hWE5udFNNallEVkJKNUtzMGJXSDY3azhYaVM3LzhFRysrZjQwLzNhZnVvN3UrdXJKNUc3STM4TUN1c2RxY1dPa2tqN1RpS0ljblFNY3h6YlNVdUEwNlc4ZitsL096VU9hWkVodDQ0dFZmdTZUU0FOSTRzUStrN0FmRm1mdzlnTWQ0QjVQRDc5b3hDTGNkTnhpVEZ0QXVDR3g1YjhDaXhTUCt6V0ZCbjZuK2p3bFFyVElmWWhoWmJybkdzaytjLyswNnBiSTdlQWxIZGxyYWkzRWlkZDM5K1Nnd0VKeE1qOFRIOW5PQ29WNVJ2QlVEbkd5SGNpVXJoY3p0dkg4S0lkRm16TmU4SE1xeHh2a1RoV3d6VHBCcWpmc2ZpYlVySGcwNklYeitBd0FBLy84REFKSXNCektyQ1FBQQ==
kind: Secret
metadata:
  labels:
    createdAt: '1798709824'
    evenkeel.dev/owner: 074738e911e2a74de5ce071ee393ee38
    modifiedAt: '1798709825'
    name: web
    owner: helm
    status: failed
    version: '4'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:05Z
  name: sh.helm.release.v1.web.v4
  namespace: remediated
  uid: 7e0be993-f001-4db1-a3a0-e35445e4a738
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRUS3ZRNkRJQmhHNFZzeDc0d0dKZmp6WFViVHlhVkJ3SlFVeFFCdDA1amVlMU9IcmgzUHliTmpWWXNGNFdrbnNDUFNwdlQzUkx0WTQxUzJCZ3dQRzVNTEswZ3l1SFVPb0IwcHEzeFBJQmk3K2ZBNm5MRkpSN2ZsdytJVXZKK1V2aFU1RkFJTXM0c3BYMzZjMFBDbUxldW1GUFdaRHlRNjRuVWxwSkJkMzNZakdMejY1MlVsT085RjJ3OXl4SnRCWDFYTW9BOEFBQUQvLzV4VFRXK2pNQkQ5THo1SFhUNUVxMFRxb2FZRm5FOGxvUmk4NmdFYllnaDJRQVVTSU1wL1h6bmRwSWNlVnRxVE5UUHllMi9telp6QkxoZHBEU2EvUDBaQWxLd0FrME1yeEFqSXRJbVR1SW5CNUF6aUtnL1N6em92RDJBQ2pnWVlnVU1zVXpBQmNWV0JFVGplYS9xRDlxQ0J5d2pVTEV0bGZNTnFVbG1KdUxuU25NRVhLa2pOdWtIMlprK043cGlFaUsvMkdwOExrbEV2RUt5Mzd2bWREUXVDU1piZ1RrUDJORmQxbE1QeGJsMWx6QldZaE5NaHh1TjJsVU5qc2E0K1kyd1ZxeHo2QkM5N0VxNW5GQWRhaERkWjRyNDlJcTlwSTZ5TFZRNmYwdjZsZlpkQlRiQXprSzIxVW5uazZXUGthVFBpT2xya2x6dzFZY2JNcFVuTnFjSjhTbnZZUjlncTFyZzd4YTZ6U3JER0YzNmtOT2JML1VaUXVlQzdVT083ZGRuTXQ5b3NDbUVWeUtCbmhqalNmY21UL2Rzc05rUkxYa3UrTnNZdGtlTGdZK2RrUzEwa3JsTkU0U1pUUEZRNkRibnkxM3d1cG9LNlFjYU05OVpYK1MwYzc3WndiTXV2bnV6OGhVZkd1S1ptMFAvdHE3akZxaDlWdjg3YUZSTFpGbzV3cDVOdzBUSVp5Q1JjQ21LcldaWWNlWnVTYk9GQXdxbEJRc1J2ZGRaRExYYkZnTnhHcEg3SlVZNW15Rlk4R2lmWUtyNDR0R2IrMDQrTWVYQ1ltMUZueTZhaWN2MkkzamFDdWQweHhicWdoLy96aHBsUVJFT3BOQXdFZHlJeU4wZTJWL0VMUjY2ZUplNnk5RjBuSjdnYkZGWVV3dE8vTUpFTk5ZTDFFM1VkamZoM3JHOVBlTW12T1J2V0VaNEs2aTJVM294NUwrcDlRcmExdldvSmwySmVXQm5GNzdjOXVQNzcxcXd3cm42MWlldFVWTzNHVUhKczNudHZJaXphdVEwcmlwMkQyZ0VrblJON3JYNzRpZzU2WXZQbjUrOXJ2Si9acjVMdVU5YlVEMzBzQmJoOGpNQXhGcTA2di9QbDhnY0FBUC8vMUpKQlN3TXhFSVgveWhDdjNWMTZrMEJQaWw1MEx5MFZJU0N6MldrM05wbUVKR3V0NEgrWGJkMnlldkVpaU84VXlIdThmRE9aQ1lkc05wU3lrS0lvQ3NVWHNQUjkxQ1FCUTZneXVXQXhVNnA4ODB3NnAvS0F6aXJHWU5ZVWsvRXM0V1d1dU1XTVVqRkF3SlQyUHJZUzZvZjU2dEhkcE5wMXkvcjI4bTIxRHZWcXYxZ28zaGx1SlN4SlI4cUtIV1U4eHkwMlpOUHhDTkNSZFdYMjN1NU1MamUyZjlWdGFYekY2RWpDbnBvZlhTbmdBQkxKVVdzd1V6c2tKdkhmQU5iZStqNUthR3hQSTlxVjU0M1ozbVA0ajNRWVFxb0d4QlBMTlFYckQ0NzRiMWVWQXVsalZ5SkxPdnY0V2V3dzYrNXUraFFZQ002bEkvRm9ueElNK2tMeFBReHdyaDJrUFdjMFRISHFMOEE0M0o3bUswK2ZZTHdhQVJ3YVZpeG1Ba093aHlkSHVmT3RrRUluRk84ZkFBQUEvLzhEQUtQOUhmdE1DQUFB
kind: Secret
metadata:
  labels:
    createdAt: '1798709825'
    evenkeel.dev/owner: 074738e911e2a74de5ce071ee393ee38
    modifiedAt: '1798709825'
    name: web
    owner: helm
    status: deployed
    version: '5'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:05Z
  name: sh.helm.release.v1.web.v5
  namespace: remediated
  uid: 3ec4ac6e-0d21-46ff-a08f-887e750e90c9
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: NW1TYmFsNmhSNG8zTVpNTw==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: remediated
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: d4e298a81a869e396d812451635567be
    helm.toolkit.fluxcd.io/name: web
    helm.toolkit.fluxcd.io/namespace: remediated
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:password":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{},"f:helm.toolkit.fluxcd.io/name":{},"f:helm.toolkit.fluxcd.io/namespace":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:05Z
  name: web
  namespace: remediated
  uid: 0a834888-cc66-4d78-a112-ff884037401e
type: Opaque
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: remediated
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: d4e298a81a869e396d812451635567be
    helm.toolkit.fluxcd.io/name: web
    helm.toolkit.fluxcd.io/namespace: remediated
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{},"f:helm.toolkit.fluxcd.io/name":{},"f:helm.toolkit.fluxcd.io/namespace":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:01Z
  name: web
  namespace: remediated
  uid: 3085ec05-e351-4179-844e-9aa2e7e4e360
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: '1'
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: remediated
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: d4e298a81a869e396d812451635567be
    helm.toolkit.fluxcd.io/name: web
    helm.toolkit.fluxcd.io/namespace: remediated
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{},"f:helm.toolkit.fluxcd.io/name":{},"f:helm.toolkit.fluxcd.io/namespace":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:image":{},"f:name":{}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:01Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:02Z
  name: web
  namespace: remediated
  uid: d9b7d0d0-7a56-488d-86a7-ea13d43bc532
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
  - lastTransitionTime: 2026-12-31T09:37:02Z
    lastUpdateTime: 2026-12-31T09:37:02Z
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: 2026-12-31T09:37:01Z
    lastUpdateTime: 2026-12-31T09:37:02Z
    message: ReplicaSet "web-6854f6467b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
