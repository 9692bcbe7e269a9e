apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 2
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:retries":{}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:37:24Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:24Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:colour":{},"f:refused":{}}}}
    manager: test
    operation: Update
    time: 2026-12-31T09:37:25Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Stalled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:30Z
  name: web
  namespace: retries-used-up
  uid: b8b1f5de-65cf-4ec6-b3d7-5af95890b5fe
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
  retries: 1
  suspend: false
  timeout: 5m
  values:
    colour: red
    refused: true
status:
  chartVersion: 1.0.0
  conditions:
  - lastTransitionTime: 2026-12-31T09:37:25Z
    message: 'gave up after 2 tries: ConfigMap/web: data[the server refuses this key]: Invalid value: "the server refuses this key": a valid config key must consist of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
    observedGeneration: 2
    reason: RetriesExceeded
    status: 'False'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:37:25Z
    message: 'gave up after 2 tries: ConfigMap/web: data[the server refuses this key]: Invalid value: "the server refuses this key": a valid config key must consist of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
    observedGeneration: 2
    reason: RetriesExceeded
    status: 'False'
    type: Ready
  - lastTransitionTime: 2026-12-31T09:37:25Z
    message: 'gave up after 2 tries: ConfigMap/web: data[the server refuses this key]: Invalid value: "the server refuses this key": a valid config key must consist of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
    observedGeneration: 2
    reason: RetriesExceeded
    status: 'True'
    type: Stalled
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-31T09:37:25Z
    generation: 2
    manifestHash: sha256:0cdc1c38d3864e1bc79df052036d642e6cac6b5eec793912d70b3f68711eb439
    reason: SpecChanged
    revision: 2
    status: failed
    summary: Secret/web changed, ConfigMap/web changed, Deployment/web changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-31T09:37:24Z
    generation: 1
    manifestHash: sha256:968a3c2bf4211d88c3290ba47cf2df946d8d4b14756d28241a17fc44a3cee2da
    reason: Installed
    revision: 1
    status: deployed
    summary: Secret/web added, ConfigMap/web added, Deployment/web added
  manifestHash: sha256:968a3c2bf4211d88c3290ba47cf2df946d8d4b14756d28241a17fc44a3cee2da
  observedGeneration: 2
  revision: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xYW3Mbuw3+Kzt8cTuVtbzsVW8+cs7EbeK4Vk46TU4mwwtWYr0i93C5cnw8/u8d7kqyZEuOM+0bCXwEQYAEAdyjyrol92hCRsjeGnBoco/mznYNmiBYgbkBqMcKVmiEbrRRaIKmC+78NdTAW0AjZPgS2oZLQBPkwDsN7WnXgjrtmjUXTdAtCPQwQu2CuyAiCIM7NEEiwUQkKU4LQkomcCmVyBOWJTxheZKzvGRJyquqzIok55RJmlOqyiTBwESZ5GiEwPR7osmXe+RgpVttTX8cB7wNQ3RhWs/rGhQaIS693iWiEZqDAccHMhmhJTe6gta/5e0CTYLKNM0mZVZwJqmoEkqIKgrJaIkFT3JZUVWVSaYKlQiS5GmmaEETwkleySThTAJQxVHQR1qnzvUcWt8fXaSCEQyYFqSgqRRVljEQGanSgmdQ8CJJBYhgIiqBJVLKPM2qAnKVZ3mCRkgGT3wCNxwZkTEe43DGIJ5imp0SesrIR1xOWD6hyZgRnJY5KZPPaITabrnkLjhhBtKBj29BRFwpUKNoak2l5+95s0s8h6a2d0swO9AgJ6yWQc6l9Qtt5kEx29x9qNDEdHUddpISIKAn3nUwQp1pnF2BQZOK1y08jHY9R3c8N2tAThfczPd991szd1zBE9/RY77DUkkiWaFYkSVAhMxLVeGUYpapLKGQSS4zkQLIvGQloSrHglVZkRMCImHlc99hmVeJKCRnjOSpyqkokgwLXOZYppXCQHkiCC4xTVgKUoiqShJMIamYLCCrftp36ZhRnLE0Zcd9JwdDPfXelvzEf2v6z3qw99hzF34dIW2azrchfrQNSDRBqlC5JImgRSF5zkiaVEIpkeckhZT0JipFIqAUGBe5ECVkXORcKIozTLDs7a56rYOFKAdGpSAgMVWYgOIsLYggNJekAmACK5myNKegMsErysqcEo6ZKigQmqERWvG6C5ECQVlkaZUwluZEqrwqSkilorgSjHGR4qKkRVFWKlGCCBV2yGjKcygoUSAJ2fjv8Y4p4FmmcFIpLBgrw440T0FhUKTAWJGcEAplKVJWEJIpTlXOISlZUJfhNETHRpveehDsjEipiMw5owUtOC0YxqAErmjCsCJMsqrIOU9SKUUpeIGZSNKKZpmSqZK4gCLoWFt5c+Q+0ZwVKS2yItynJSwtmtw/jPbfoW43L239cO2t+SD+A7J388MI1dbedM16ctMJeLzQKzJmyZiFK93oNTkEacTVUrdh5mCuWz+83vFN0Y61jVfBtD9AxO87z70283+BWFh7M1z3bh0Gfrz8E6+16gWcbZBXttby7n9Z+4s2ang5rxdxTP9Gw3cPprfYvmEOc+Jp13q7vIbWdk7COVTa6Edhx+18jBefXV3MwK20DDGWN027WdCP4qk13tm6Bne9uS6PzHMOS2tm4Hdp29CzQ7yGptaS7yNnktc7m8Yzzz1UXb1GdX4Bxmt54DBHWPEM6mrW9bc2aAu3L4E/2hswezDr9J+HdzvAid9Zyev1bmdSQtv+SNiufj+/4rqr4RULjom3reS1NvPtoXYI8dsgyhrP6yurztY8cE+B9BnhhZWCe7kYdtsM46mz5u9W7JKGqQTndRWcBPvv4DAjnj6SZ3putJlfwx9d+LHDf2ad0ua5Jw8z4nfr7FbpVtoVuLu9RQeo8RujGquNn9XDs9lNnuMV4XWz4OQYPX6SVAeQ3z/0U1L8JhDQCFW1vZXDixzzRrfgVuD2lv4AEf9a29uZXMCSvwJ85bR12t+9gxXUT2OXAX9r3Y028z0FDpHji6szpRy07VGAmb+CPa35cczlQNzG94OgdaibXpxfB4hVsK/8HiG+7ozXS9hs2/SiB+R2HF9Zda5b1zXBLr90at6HLye4HB8PKi+x42ndtR7cte3D42uhj9/SiyteI/WJuPVns3+AZ8T4HHrTro11ALD5taY118tXQD7Csqm5h5ehm0fYcl3bJpQI1m3VfE6ML1qv7Qus6eXFC9ydX/BHkI98fhj1+WNnDNQHmdvYcYz1spJrzM4OcgGqC9F6z32HyNvnvnFh663j832/P6PF09nFudOrPuYf5F7avn47yJsNxClvuNT+7iBsgzmmVfzJ1t0SzrzncrFOPF4AOS06D9tY0p9qReLH+95nPcvGGjA+5CTdAIu3tdYw3XwCa+4mRPdDPZSv/eydXmp/HQqwYX65baIM08E669GVs9/vPvShZC33KuTTrQfjhxMcpm6e1BCPtoPBJvvyrHrzHeRT2pV1/lfrbrlTz1jPdbJq520+5ncB8pgwbljDM/1nZ334c3YSvz4eh5p2M96koY+TMyltt7HrmvZcn3UqNyQAX/va5azRoQT5OkKL/2+DIBRvzg6/1eQeuS5UQEkBhOZpllaZkJClaIRCur/WYPjOh3Fn9NCNCndtU2FXXNedg1AyXUNI3/pafa+2n0SKe/7FLyAavunIQdW10EZ+odvoBu6+TqILswoVR9QXv5Pod/QC/Hc0iXhAahXJfqdAjZZd68M83K7IVlEfUEy3BKdl6CM4Lj24dhSdnJ6MopNvJ5F10cn4JPoLjOfj6OQG7sahEXgyinrOP978+9vl2fs3m/kN3J2u+Q7m8D0K/cOosm5Qpb9CkW6jky+n42/89M+z08/4tPz6t5O/Bsc2zop1C2joVsz1CsxvzWbaH5LXg2ds1/cwgZd5ylLCSJHRLA2thuFOTejDQ2hlBO/Y0GG5R49vPH7S3ww+QBP0FurgmvW9fRnU1zU7nZgXwA8jJJ0K7Yq+3dA5E27Lw38BAAD//wMAZ4vr2LMVAAA=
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
    time: 2026-12-31T09:37:30Z
  name: evenkeel.pin.retries-used-up.web
  namespace: retries-used-up
  uid: 4ff198f5-d8ca-4e86-a9c4-695844c661ef
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTHNRN0NJQmdHWDhWOE01aENxMDE1QTNjbkY0UHdONUpRU3ZpcHhqUyt1N0dEdStOZDdsWWtPeEVNbm5TRDJJQ3pkVjlUcUpaQUxCY21MNWNNZ1FjVkRuT0NVUUloalRQTUNxNjJMZ3dEVHpuT0wvSVE4TVN1aEZ5M0ZxZkUxY2E0Yy9PVUkxV0N3QmdLMSt2dk1OQ05Qa3FsWmF2T3pXRGEzdWh1MzZybU1QUnE2QzRRaVBhdjRTM2c3clpVbUE4QUFBRC8vNXhUVFcrak1CRDlMejVIWFQ1RXEwVHFvYVlGbkU4bG9SaTg2Z0ViWWdoMlFBVVNJTXAvWHpuZHBJY2VWdHFUTlRQeWUyL216WnpCTGhkcERTYS9QMFpBbEt3QWswTXJ4QWpJdEltVHVJbkI1QXppS2cvU3p6b3ZEMkFDamdZWWdVTXNVekFCY1ZXQkVUamVhL3FEOXFDQnl3alVMRXRsZk1OcVVsbUp1TG5Tbk1FWEtrak51a0gyWmsrTjdwaUVpSy8yR3A4TGtsRXZFS3kzN3ZtZERRdUNTWmJnVGtQMk5GZDFsTVB4YmwxbHpCV1loTk1oeHVOMmxVTmpzYTQrWTJ3VnF4ejZCQzk3RXE1bkZBZGFoRGRaNHI0OUlxOXBJNnlMVlE2ZjB2NmxmWmRCVGJBemtLMjFVbm5rNldQa2FUUGlPbHJrbHp3MVljYk1wVW5OcWNKOFNudllSOWdxMXJnN3hhNnpTckRHRjM2a05PYkwvVVpRdWVDN1VPTzdkZG5NdDlvc0NtRVZ5S0JuaGpqU2ZjbVQvZHNzTmtSTFhrdStOc1l0a2VMZ1krZGtTMTBrcmxORTRTWlRQRlE2RGJueTEzd3Vwb0s2UWNhTTk5WlgrUzBjNzdad2JNdXZudXo4aFVmR3VLWm0wUC90cTdqRnFoOVZ2ODdhRlJMWkZvNXdwNU53MFRJWnlDUmNDbUtyV1pZY2VadVNiT0ZBd3FsQlFzUnZkZFpETFhiRmdOeEdwSDdKVVk1bXlGWThHaWZZS3I0NHRHYiswNCtNZVhDWW0xRm55NmFpY3YySTNqYUN1ZDB4eGJxZ2gvL3pocGxRUkVPcE5Bd0VkeUl5TjBlMlYvRUxSNjZlSmU2eTlGMG5KN2diRkZZVXd0Ty9NSkVOTllMMUUzVWRqZmgzckc5UGVNbXZPUnZXRVo0SzZpMlUzb3g1TCtwOVFyYTF2V29KbDJKZVdCbkY3N2M5dVA3NzFxd3dybjYxaWV0VVZPM0dVSEpzM250dklpemF1UTByaXAyRDJnRWtuUk43clg3NGlnNTZZdlBuNSs5cnZKL1pyNUx1VTliVUQzMHNCYmg4ak1BeEZxMDZ2L1BsOGdjQUFQLy9wSkJCU3dNeEVJWC95aEN2WFpkZUF6MVpVRXBWYUtsQ2pjaHNkdHFtSnBPUXBKWlM5ci9McnQxNkVRczZ0M25NbS9meEJzSWhteFdsTEtRb2lrTHhGY3o5TG1xU2dDR1VtVnl3bUNtVnZ0cVN6dW42Z000cXhtQ2VLQ2JqV2NMSFVQRzc0VnJDbkhTa3JOaFJ4aG96U2pneU9wS3dwd29heFNjdFlFcDdIMnNKczZHOWZiNmJQVDZNSjlQNVl1a1cyOGx5c1IrTjJ1Ti8wOXg0WHBuMVBZWUxRSW9CdExkK0Z5VlVka2QvanNZUVV2bWRQNlpnL2NFUi85SklDcVE3Z0VTV2RQYXhXd0FjWnIyWllrVTJTVGhpQ0djSFFJL1NuL2F2djFZQSs3TU40QnpXanZhYzBUREZKT0hsQk9YUThBQ013elZKVUtMMWQ0V0k1bFd4WWpGb0pYdDRjNVEzdmhaUzZJU2krUVFBQVAvL0F3RERSYkppRndjQUFBPT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798709844'
    evenkeel.dev/owner: 98b8a073b710cb5307036bb7e5080c01
    modifiedAt: '1798709844'
    name: web
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:24Z
  name: sh.helm.release.v1.web.v1
  namespace: retries-used-up
  uid: bd257a17-044d-4b9c-ad3d-b8c00a39efe2
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRTUVFVL0RNQXlGLzRybFMwQWtwV3Uzb2VXR0VFZ0lqUk1YTnFiSk5PNFdyV3VyT04wWWlQK09XdUFLeC9mZVo5bCtIMWpUbnRIaWtWOVJEMEphS25vbmNBeWV4WFRDem5RdGFqeHdFTi9VYURPTnZpNGJ0Qjhva1dJbmFMRWtYN0ZEalk2bENMNk5BNGwzZ3cyeGdhN2RCSEpzNGFhcFM3K1pVM3Q1NUZjTGppSXQ0NVpCT0J3NFFPQ3lFeGFJV3krdzQ5UEt3bjE5b01vN09GRFZzWVVYL0FOL1FRdlVrOTVCTVd6cVhkaDNFbnN0WGlJMEpWRFZicW51OWh4OEFjV1dBaFdSZzJoUVJtbFFhd1ZOQUpVb09PTmtrNERhOFNucDIxRWFodVRoOW5uOWVEMi8vZFU3UHBtZlBQQ0czNkN2RGNvbWZKOUNmUjNnQmRUU0pHc3k3OWRta1pyWjZrS2RvOGJTQjRscngyM1ZuTmloeFN6TnBtYVVtWHowbE01c2ZtV3pjWktQMHNuc2FqUWJMMUJqUmY4TlRKSThTNmY1WkpLUEYvaXBzZjh4b3YwQ0FBRC8vNXhUVFcrak1CRDlMejVIWFQ1RXEwVHFvYVlGbkU4bG9SaTg2Z0ViWWdoMlFBVVNJTXAvWHpuZHBJY2VWdHFUTlRQeWUyL216WnpCTGhkcERTYS9QMFpBbEt3QWswTXJ4QWpJdEltVHVJbkI1QXppS2cvU3p6b3ZEMkFDamdZWWdVTXNVekFCY1ZXQkVUamVhL3FEOXFDQnl3alVMRXRsZk1OcVVsbUp1TG5Tbk1FWEtrak51a0gyWmsrTjdwaUVpSy8yR3A4TGtsRXZFS3kzN3ZtZERRdUNTWmJnVGtQMk5GZDFsTVB4YmwxbHpCV1loTk1oeHVOMmxVTmpzYTQrWTJ3VnF4ejZCQzk3RXE1bkZBZGFoRGRaNHI0OUlxOXBJNnlMVlE2ZjB2NmxmWmRCVGJBemtLMjFVbm5rNldQa2FUUGlPbHJrbHp3MVljYk1wVW5OcWNKOFNudllSOWdxMXJnN3hhNnpTckRHRjM2a05PYkwvVVpRdWVDN1VPTzdkZG5NdDlvc0NtRVZ5S0JuaGpqU2ZjbVQvZHNzTmtSTFhrdStOc1l0a2VMZ1krZGtTMTBrcmxORTRTWlRQRlE2RGJueTEzd3Vwb0s2UWNhTTk5WlgrUzBjNzdad2JNdXZudXo4aFVmR3VLWm0wUC90cTdqRnFoOVZ2ODdhRlJMWkZvNXdwNU53MFRJWnlDUmNDbUtyV1pZY2VadVNiT0ZBd3FsQlFzUnZkZFpETFhiRmdOeEdwSDdKVVk1bXlGWThHaWZZS3I0NHRHYiswNCtNZVhDWW0xRm55NmFpY3YySTNqYUN1ZDB4eGJxZ2gvL3pocGxRUkVPcE5Bd0VkeUl5TjBlMlYvRUxSNjZlSmU2eTlGMG5KN2diRkZZVXd0Ty9NSkVOTllMMUUzVWRqZmgzckc5UGVNbXZPUnZXRVo0SzZpMlUzb3g1TCtwOVFyYTF2V29KbDJKZVdCbkY3N2M5dVA3NzFxd3dybjYxaWV0VVZPM0dVSEpzM250dklpemF1UTByaXAyRDJnRWtuUk43clg3NGlnNTZZdlBuNSs5cnZKL1pyNUx1VTliVUQzMHNCYmg4ak1BeEZxMDZ2L1BsOGdjQUFQLy9wSkE5VHdNeERJYi9pbVhXS3dYRUZJbUpqd2tHS0dJb1FjaE5YQzZRT0ZHU281eXErKy9vV2dvTEFnbXl2WlpmNTlIVG9JbXlkRStvMW1paWoxMUdoWmt0TnBoNTJSVzJxR3J1ZUdnd2tMZ2xsNG9LSjVPSmxqMll4UzRiVmtBcFRTdUg1S2x5bWNiRk01dGE5bnNLWGdzbGQ4ZTV1Q2dLWGcrMXZEaXhDbVpzTWxjdGdTdFpxcVJnTFJSWXdZb1hNR2o1bUNVcVpSV3pWV0NPRHJ1NXR4ZTM1Mi81NW1CK1BMdTE5ZXI2NUdSYy9qZk42VWJCRmFWZmdMUUFiQ1VweUd6SFdGdUd3dm1WTTJ4OUZhaXRLL0RDdlFLTkd2K01SeW1WNlJmakdTY2YrOER5ZzdXUzJHd2dDM3MyTmVaTkFBaFVUWHRKQy9aRndacFMrbXdBN0ZCMnE3dlQyd2pndjY4QmZINDJQaE9sa2hQT1JjSDlCMVFnSncyNFFFODhxaGo3b3pRY0hyUm93V2FjK1A0eGNHMmpSWVdtRUE3dkFBQUEvLzhEQUgrWDlLMXpDQUFB
kind: Secret
metadata:
  labels:
    createdAt: '1798709845'
    evenkeel.dev/owner: 98b8a073b710cb5307036bb7e5080c01
    modifiedAt: '1798709850'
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
    time: 2026-12-31T09:37:30Z
  name: sh.helm.release.v1.web.v2
  namespace: retries-used-up
  uid: 25c3c0b5-7034-4a49-a0c0-6a9001c8d903
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: c21uZldFTExrR0Z4STdtMQ==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: retries-used-up
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 757113563c70768813a0f841426e454f
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:password":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:25Z
  name: web
  namespace: retries-used-up
  uid: 3e6b155a-8e6c-46ca-b032-11d9254e53dc
type: Opaque
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: retries-used-up
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 757113563c70768813a0f841426e454f
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:24Z
  name: web
  namespace: retries-used-up
  uid: e8565d1c-b8ef-4e1c-a7d2-5298bccf097b
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: '1'
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: retries-used-up
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 757113563c70768813a0f841426e454f
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:image":{},"f:name":{}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:24Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:25Z
  name: web
  namespace: retries-used-up
  uid: f27a551b-ccbb-4073-945d-2f8ef5876360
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
  - lastTransitionTime: 2026-12-31T09:37:25Z
    lastUpdateTime: 2026-12-31T09:37:25Z
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: 2026-12-31T09:37:24Z
    lastUpdateTime: 2026-12-31T09:37:25Z
    message: ReplicaSet "web-6854f6467b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
