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
    time: 2026-12-26T09:44:13Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Stalled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:13Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:colour":{},"f:port":{}}}}
    manager: test
    operation: Update
    time: 2026-12-26T09:44:13Z
  name: rolled-back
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
  onFailure: Rollback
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
  - lastTransitionTime: 2026-12-26T09:44:13Z
    message: 'the upgrade was rolled back: Service/rolled-back: spec.ports[0].port: Invalid value: 99999: must be between 1 and 65535, inclusive; spec.ports[0].targetPort: Invalid value: 99999: must be between 1 and 65535, inclusive'
    observedGeneration: 2
    reason: RolledBack
    status: 'False'
    type: Reconciled
  - lastTransitionTime: 2026-12-26T09:44:13Z
    message: 'the upgrade was rolled back: Service/rolled-back: spec.ports[0].port: Invalid value: 99999: must be between 1 and 65535, inclusive; spec.ports[0].targetPort: Invalid value: 99999: must be between 1 and 65535, inclusive'
    observedGeneration: 2
    reason: RolledBack
    status: 'False'
    type: Ready
  - lastTransitionTime: 2026-12-26T09:44:13Z
    message: 'the upgrade was rolled back: Service/rolled-back: spec.ports[0].port: Invalid value: 99999: must be between 1 and 65535, inclusive; spec.ports[0].targetPort: Invalid value: 99999: must be between 1 and 65535, inclusive'
    observedGeneration: 2
    reason: RolledBack
    status: 'True'
    type: Stalled
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:13Z
    generation: 2
    manifestHash: sha256:5b8ada2213bf3fdbfc297b9e2df536296ba2908b1903191413d60110da799084
    reason: RolledBack
    revision: 3
    status: deployed
    summary: no object changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:13Z
    generation: 2
    manifestHash: sha256:b87e7b492b7d4cfb60a2e940e6cb35f00f9dc5b4ec92b5158f8435a290cee4a7
    reason: SpecChanged
    revision: 2
    status: failed
    summary: ConfigMap/rolled-back changed, Service/rolled-back changed
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:13Z
    generation: 1
    manifestHash: sha256:5b8ada2213bf3fdbfc297b9e2df536296ba2908b1903191413d60110da799084
    reason: Installed
    revision: 1
    status: superseded
    summary: ConfigMap/rolled-back added, Service/rolled-back added
  manifestHash: sha256:5b8ada2213bf3fdbfc297b9e2df536296ba2908b1903191413d60110da799084
  observedGeneration: 2
  revision: 3
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/9xY3XPbuBH/VzR4VkwAJEBSfXLk3MSdXOJauXSmN3nAx0JCTQEsCMpxPf7fOyAlW7Ilx9frU/kE7P6wXOwXsLhHxoe1iGhGpsjfOghodo+WwfctmiHYgLsBaM40bNAU3Vin0QzNVyLEa2hAdICmyIk1dK1QgGaoW/l2S0IzFHzTgH4nhbpBD1PUrURI65MkuEMzRCuFgUCNJVUCANdcSGW4rOqaa5Cl4EwpQwljuq5LSXlBSq5zyrDGjEmCpghcDBY6NPv9HgXY2M56N+wlgOjSEF26LoqkB5oioaLdJ6IpWoKDIEYymaK1cNZAFz+KbjXsR1DGZ0xWQgtKSS5NbrQ0italrIFqw3JOay4FrXElSY1zUpOC5JpjQrAWZV3jqkBJH+WDvrBL6CKaISlMVcmalAykzhkuy6qocg4s14RQobkqVc6wBgKyprlRholaq1oqWuGKl2iKVHLDNwjjlhE5w2c47TGJp5jyd4S+o/wrrmdFMSP5GS4Yx3VB+T/QFHX9ei1CcsLcO2OXv4o223PXRGgNejpZQNhYBS9ZSQSoACqJ+Ozjyrpl0sm3d18Mmrm+adJPlAJI6FkMPUxR79rgN+DQzIimg4fpvtPontMWLaj5Srjlodt+a5dBaHjmNnrKbbIqoZRFTWWpC2Ukx4JCXWDgSubMYGxqrZgsQNVUMsIqUxU5S65UAIUoX7qtlrioGK0NoaXhEoDkgmFSFEQVpalLWnHOc14oXGqJNa7LgtBK1XVRE11h9V+4Lee0wJyU9C1uU6PNjjtuy/yjrhtc9RPf5Xu+ux5++T4l/Z7rEnUoBG/03f9FyjFSkaJm5NB1zk+8/Ceo+EaPkDdk0vcpsq7tY5fKd9eCStW75jVmwJkRJVFc5SXnpBYCasAVzgXBJRWV4opXwPOKUKapYFxTYyqmVArWABraxie9CBWQUyUJKEw1JqBFzioiCS0VMQC5xFqxnJUUNJfC0LwuKRE41xUFQjmaoo1o+lSrUYkLVlFclbkspMFUSqKZKeqcUWF4jjWvKZUMc1JpUJSXRFScF1BSznImYOeKp3AxRlMiQRtp6jzPFTCsqhJrwwSTkmHARS3BMC5BQWkoZ7IUiuOS6LriJE/nU2vdYD1IZka6zGmdV7TGIKSSoNOGilIZ0DmllckpGFwUBa8pL6E0daoDrABTlqWUw35V49XNqbRmZckoH2NjDWuPZvcP08NyaLtdwdt63d+6L0PkJDc/TFHj/U3fbic3vYSn2NyQs7w4y1N0tnZLTsckEnptuzQLsLRdHBPx7KbqzqzPNulM/Qki+7WPIlq3/DvIlfc3YyXqtxn98+XfRGP1IOB8h7zyjVV3f2bte+v0mDVvF3FK/9bCjwhusNihYY5zsnnfRb++hs73QcEFGOvsk7DTdj7Fy86vLrcFfIC13W7BMMrm3sWhsIfrXbg8MS8ErL1bQNynDUm8BrdPvIa2sUocIhdKNHs/zRZRRDB9s0X1cQUuWnVkMydY2QIas+iHqE3awu1r4K/+BtwBzAf77+N/O8LJPnklmu3fzpWCrvuZsH39/viK676BNyw4Jd53SjTWLR83tUfIPiZR3kXRXHl9vuVBeA6kLwivrJQiqtX4t90wmwfv/urlPmmcKgjRmuQkOMyD44xs/kRe2KWzbnkN/+rT4ZvOMh+0dS89eZyRfdo2F9p2ym8g3B0sOkLNPjjdeuviohnTZr93yTZENO1KkFP07FlPk0DxcNPPSdmHREBTZBp/q8aMPBOt7SBsIBws/Qki+6Xxtwu1grV4A/gqWB9svPsEG2ie1y4H8daHG+uWBwocI2eXV+daB+i6kwC3fAN73ojTmM8j8bG+HwVtS9388uI6QbyGQ+UPCNl176Jdw+637SB6RD6OsyuvL2wX+jbZ5X2vl0P5ClKos9NF5TV2Nm/6LkK49kN5fCv06Vh6dcVbpD4Ttz1sDjfwgphdwGDarbGOAHan1rwRdv0GyFdYt42I8Dp0l4SdsI1v023fh0c1XxKzyy5aP/98eZT7mLqnWAfL1Qp0nyrhgWmOkR9TaWeeLvogloc2fUHL5ovLi2A3Qz09yv3shxb1KG8xEueiFcrGu6OwHeaUVtk33/RrOI9RqNX2UH8FFKzsIzzm6bCrDcmeYmm4Uaxb78DFdN73Iyx7bDHH6a7Abrm78jcM7djmDbNPdm3jdWpsxvnnx/ehcTpaZzu6Cv7H3ZchTbdyr9JdtYvg4riD49RduI65/jgYbXIoz+sPP0A9p135EH/x4VYE/YL1Uiev9+L+6e6UIE+XsR1rTIG/9T6mer53qRpqnQpDLXqqeweTc6V8v7PrlvZSn+01aTxcvw99wXlr0/X++xSt/rdvIKkxCn48CWb3KPSpuwAwoIUhLC8rECLdQdJVeqvBeFQOzUbbNndJw97Z8ckthdzuScEI2/QBdm8ObfBy+ywwEpZ2A+639BB55DljNklt7lnrQ+x+x9+HwWxy6Tbpfj8ZWs3ZpE7fbLLuuziRMJEQbwHchEyE0xPOWM6mE+tU03d2A395JjGKsISYAuXPyU0mtC7ZxKf+/x49ZVaWHkz3d4Vm6CM0KaB33j8JeZgiFXRqp4d2uA8uWf/hPwAAAP//AwA4lGYQ0hUAAA==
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
    time: 2026-12-26T09:44:13Z
  name: evenkeel.pin.shop.rolled-back
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTFN3N0NJQlJGdDJMdW1CcUtTRkoyNE55UkU0UHdtaEt4RUI0MU1ZMTdOKzBPbko3UGl0bTlDQlkxcDBTaGV6ai9oTmdoRitjM3cxTXVFSGhUNVpobjJGNGd6bU9HWGNITnRZVzNaaWxVbVFJRkNBUmlYMk5wZTQzTHpNMmxkUEQ1VlJJMWdzQVlLN2Q3b0pMeWh3SXNsRlNtNjFXbnpGVU9WbXZibjQ1U240MGN0REkzQ0NUMzEvQVY4Sk9yRGZZSEFBRC8vNnhVWFhPaU1CVDlMM2wydW9DclhYd1RMQjlLN1ZpVlFIYjZrQVFFTkNHTUJGQTYvZTg3b1Z1N083TXpmZG0zbTV2Y2M4L05PY2tyT0JRc3JjSHM1OHNJTUVGUFlGWTJqSTBBVHlWT3NNUmc5Z3B3VllUcHVTNUVDV2FnTmNBSWxKaW5ZQVlxaG9zU2pFQjcyOVh2dERzTnZJMUFUZk9VNHc4MG1mS0tZVGswZWdYdnVDQ09yQ3JrNFpVYXJDVkhrU1hIaHhVMldJTVdJdHNZWm9NNEszZlE2V3l1czhSMVRuSDBuRDhWMWozaGprUTdrYVhqT2d2WWtoRTN6S214YjNZcXY3WE13OVl5YmY2Y0orN0QxUGZra1JpWE5vbDhGZC83OWdURzhLS2o2TEdKRGJNbTQvRHFlN3JwZTlvcTJHclM1azZIUThSb3VhNkk4WDNxZS9IRjVySWlmRFAxblRXakphcGlZNzhpTU5SaWVPdlJ4RkJuaWx0Nm5UZDdIdFlJT2ozYVRwNVUvZ09mamkwVzkyTGwyMWFQNElYRjQrZVdIa1dXR2s1SEYxL01VOHd6NnByWHhIdWMrbzY4SCtKYkRjcUpGeko2blhSa3ZOVGUrK21KWGNyN1lHdFZxSmczSVhmcUJJWjlVQ1l0NWJJbWhuTlM1K3hDazhHbXlxbkxJSXFXUFlabTgxUllPZldzUGhqL01mdkRNNlB1cFUyaHpraTUrWi96cjN4N252bXVuaWZ1V3V4Y3AwRHcwaXVzT0xLNnJ6QjkyOUlRMUR2aU9ocmEzYkErL1pLSmJNalpWaDNESlNQcS9qeVpVMi8rNFlmdHdDVmFzK0EweVFuY1o0ZEl5dzZiOTdwUHpncGpuc1dHMlNTdVV4SGwyMTVrY0h5YlhjYVFOWUZ0VlFRNnBmS240aC9ZMWhWRjZ6YUpsa2NVRGIxckRQVnEwTkdUUitydHAvN2lvWHRjV0ZMcFBPajJiMDJNeDAxMXhuQnllaXFzQlRFbUhNTmtIVWZ6djdSUVB2bjZmZWlDR09aWm5ZM2hwQ0ZqVmN0YVVnNmNCSUlYR1pSckVSaDVTNHg2NnR2TGp2Szl4SERTSjY1VEUvc3lySlBJS2lsM1RtaTdOSDk3alJHK1VmZTMrdndqYmsvL215REhsTXI2N29vNUEyOHZJOUJpMXFndjRSVlF3VVJ6QmpOQVdKT0NFYWpFV1lMWkQrMU9HNEZPbkU5TTRBVE1EcGpWNmR2Ykx3QUFBUC8vckk0eGF3TXhERWIvaW5EWFhKTnVSV3ZtVG9FdWNTZzZuOUs2a1NWaCt3TGh1UDllQXQwNmRNbjIrTjQzdkUwb3BQbk1yUWNNd3pCRWZZS0R6VFV4Z2d0bDNYWXVMdFM1YlczODV0VGI4NDJLUkNYUDcxeGJOa1c0dmtTOVpKMFE5cWJuL1BsR0hyVndwNGs2SVN4S2hSR3FpZkEwakpRdXNFYjlkY25FNW9vd3lzejMrUUVSQjY3WG5Qai9oT2FjTUNwQVkrSFVyU0lzNVA3bkIrQldlME00TG5kQWVOM0Jlb29hTld3Q3VjdnRvM0Qvc2lsZ1NJM0MrZ01BQVAvL0F3QnV2NHIxNndZQUFBPT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798278253'
    evenkeel.dev/owner: 137290e2ac5ed97c89a2224c1ded0d12
    modifiedAt: '1798278253'
    name: rolled-back
    owner: helm
    status: superseded
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:13Z
  name: sh.helm.release.v1.rolled-back.v1
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzZSTlRVdkVNQkQ5SzhPYzA3Vk4yOGlPZDhHYm9LY1ZrVFNaN2dhelNValNpaXorZDltZXhJc0gzK254UGk4WTlKbVJNRWZ2MlRhVE51OG9OckVrYmE1T09jV0VBbGZPeGNXQUpBVzZNRWVrQzVhcTYxS1FjTmJPczBXQmxvdkpMdFV0aWZlYkREWENrbzVaV3laNDRydzZ3emMvL2doS1lyTkxNZGZ5MHI1dWhPQWhyTm83QzZ2MkN4UHNyeUE0TDZYQ3hEQngvV0FPMElFT0Z0UTQ5cU1BRjR4ZmlsdjU3dGRpMWZuSTlmSGZ1eWh3ZHJuVU44dkp4MCsyU0NoYnFacE9ObEk5dDNzYUJ1cjZYVHVNcXQwUFVoMVFvTmQvRjNvbGgxWjF0L0tBWHdMTlNlZUs5QTBBQVAvL3JGUmRjNkl3RlAwdmVYYTZnS3RkZkJNc0gwcnRXSlZBZHZxUUJBUTBJWXdFVURyOTd6dWhXN3M3c3pOOTJiZWJtOXh6ejgwNXlTczRGQ3l0d2V6bnl3Z3dRVTlnVmphTWpRQlBKVTZ3eEdEMkNuQlZoT201TGtRSlpxQTF3QWlVbUtkZ0JpcUdpeEtNUUh2YjFlKzBPdzI4alVCTjg1VGpEelNaOG9waE9UUjZCZSs0SUk2c0t1VGhsUnFzSlVlUkpjZUhGVFpZZ3hZaTJ4aG1nemdyZDlEcGJLNnp4SFZPY2ZTY1B4WFdQZUdPUkR1UnBlTTZDOWlTRVRmTXFiRnZkaXEvdGN6RDFqSnQvcHduN3NQVTkrU1JHSmMyaVh3VjMvdjJCTWJ3b3FQb3NZa05zeWJqOE9wN3V1bDcyaXJZYXRMbVRvZER4R2k1cm9qeGZlcDc4Y1htc2lKOE0vV2ROYU1scW1KanZ5SXcxR0o0NjlIRVVHZUtXM3FkTjNzZTFnZzZQZHBPbmxUK0E1K09MUmIzWXVYYlZvL2doY1hqNTVZZVJaWWFUa2NYWDh4VHpEUHFtdGZFZTV6Nmpyd2Y0bHNOeW9rWE1ucWRkR1M4MU43NzZZbGR5dnRnYTFXb21EY2hkK29FaG4xUUppM2xzaWFHYzFMbjdFS1R3YWJLcWNzZ2lwWTlobWJ6VkZnNTlhdytHUDh4KzhNem8rNmxUYUhPU0xuNW4vT3ZmSHVlK2E2ZUorNWE3RnluUVBEU0s2dzRzcnF2TUgzYjBoRFVPK0k2R3RyZHNENzlrb2xzeU5sV0hjTWxJK3IrUEpsVGIvN2hoKzNBSlZxejREVEpDZHhuaDBqTERwdjN1ay9PQ21PZXhZYlpKSzVURWVYYlhtUndmSnRkeHBBMWdXMVZCRHFsOHFmaUg5aldGVVhyTm9tV1J4UU52V3NNOVdyUTBaTkg2dTJuL3VLaGUxeFlVdWs4NlBadlRZekhUWFhHY0hKNktxd0ZNU1ljdzJRZFIvTy90RkErK2ZwOTZJSVk1bG1kamVHa0lXTlZ5MXBTRHB3RWdoY1psR3NSR0hsTGpIcnEyOHVPOHIzRWNOSW5ybE1UK3pLc2s4Z3FLWGRPYUxzMGYzdU5FYjVSOTdmNi9DTnVULytiSU1lVXl2cnVpamtEYnk4ajBHTFdxQy9oRlZEQlJITUdNMEJZazRJUnFNUlpndGtQN1U0YmdVNmNUMHpnQk13T21OWHAyOXN2QUFBQS8vK3NrTEZPQXpFTWhsL0ZNdXNkRlNOZW1aa3FzUkNFM01SQWFHSmJTVnFwT3QyN295dHNEQ3g0c3Z6L2tqOTlFMGJUdC95T3RHQzBZcWVHaEUwU1R1aldCdEw5TnV1RWxUVy9TUjlJT005ejBCdlkyNmxGSWZEQ1dYZERxaGNlMG5kMitKUTQrdTJGYXduS25wK2s5V3hLY0w0TGVzeWFDQjZ1VHgvWmcxWVpuSGd3d2FKY2hhQlpLWkxtQThjanJFRi9zbTg0Z2lacHUvNER3MTdhT1VmNW02QzdSQW9LMEtWSUhOWUlGbmIvMVFQWWxIV0M1MlZiQ0s3dVlIMEpHaFFuWlBkeWVhMHlQaXdoWWV5TTZ4Y0FBQUQvL3dNQVNwTUlFZEFIQUFBPQ==
kind: Secret
metadata:
  labels:
    createdAt: '1798278253'
    evenkeel.dev/owner: 137290e2ac5ed97c89a2224c1ded0d12
    modifiedAt: '1798278253'
    name: rolled-back
    owner: helm
    status: failed
    version: '2'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:13Z
  name: sh.helm.release.v1.rolled-back.v2
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRTTVFRN0NJQlFGcjJMZW1ocWdsTmgvRE9PcUc0T1Vwa1FzQk5ERU5ON2R0QXUzYnVmTm14V0xlVGdRY2d6QmpjM04yRHZZRGtzeWRsdktIQk1ZWGk0WEh4ZFF5K0NYS1lKV2xHcnFzNEF3dWhUaTI0MWdHRjJ4MmFlNnV6akhFTGJtb2NhREFNUGtjNm5YbjA2UVhPcEd5RWJxQys5SktSTHRrYXRPODE1SlBZQWhtUCtIVHB5RTZqc3g0TU5nWjVNcjZBc0FBUC8vckZSZGM2SXdGUDB2ZVhhNmdLdGRmQk1zSDBydFdKVkFkdnFRQkFRMElZd0VVRHI5N3p1aFc3czdzek45MmJlYm05eHp6ODA1eVNzNEZDeXR3ZXpueXdnd1FVOWdWamFNalFCUEpVNnd4R0QyQ25CVmhPbTVMa1FKWnFBMXdBaVVtS2RnQmlxR2l4S01RSHZiMWUrME93MjhqVUJOODVUakR6U1o4b3BoT1RSNkJlKzRJSTZzS3VUaGxScXNKVWVSSmNlSEZUWllneFlpMnhobWd6Z3JkOURwYks2enhIVk9jZlNjUHhYV1BlR09SRHVScGVNNkM5aVNFVGZNcWJGdmRpcS90Y3pEMWpKdC9wd243c1BVOStTUkdKYzJpWHdWMy92MkJNYndvcVBvc1lrTnN5Ymo4T3A3dXVsNzJpcllhdExtVG9kRHhHaTVyb2p4ZmVwNzhjWG1zaUo4TS9XZE5hTWxxbUpqdnlJdzFHSjQ2OUhFVUdlS1czcWROM3NlMWdnNlBkcE9ubFQrQTUrT0xSYjNZdVhiVm8vZ2hjWGo1NVllUlpZYVRrY1hYOHhUekRQcW10ZkVlNXo2anJ3ZjRsc055b2tYTW5xZGRHUzgxTjc3NllsZHl2dGdhMVdvbURjaGQrb0VobjFRSmkzbHNpYUdjMUxuN0VLVHdhYktxY3NnaXBZOWhtYnpWRmc1OWF3K0dQOHgrOE16bys2bFRhSE9TTG41bi9PdmZIdWUrYTZlSis1YTdGeW5RUERTSzZ3NHNycXZNSDNiMGhEVU8rSTZHdHJkc0Q3OWtvbHN5TmxXSGNNbEkrcitQSmxUYi83aGgrM0FKVnF6NERUSkNkeG5oMGpMRHB2M3VrL09DbU9leFliWkpLNVRFZVhiWG1Sd2ZKdGR4cEExZ1cxVkJEcWw4cWZpSDlqV0ZVWHJOb21XUnhRTnZXc005V3JRMFpOSDZ1Mm4vdUtoZTF4WVV1azg2UFp2VFl6SFRYWEdjSEo2S3F3Rk1TWWN3MlFkUi9PL3RGQSsrZnA5NklJWTVsbWRqZUdrSVdOVnkxcFNEcHdFZ2hjWmxHc1JHSGxMakhycTI4dU84cjNFY05JbnJsTVQrektzazhncUtYZE9hTHMwZjN1TkViNVI5N2Y2L0NOdVQvK2JJTWVVeXZydWlqa0RieThqMEdMV3FDL2hGVkRCUkhNR00wQllrNElScU1SWmd0a1A3VTRiZ1U2Y1QwemdCTXdPbU5YcDI5c3ZBQUFBLy8rc2pqRnJBekVNUnYrS2NOZGNrMjVGYStaT2dTNXhLRHFmMHJxUkpXSDdBdUc0LzE0QzNUcDB5ZmI0M2plOFRTaWsrY3l0Qnd6RE1FUjlnb1BOTlRHQ0MyWGRkaTR1MUxsdGJmem0xTnZ6allwRUpjL3ZYRnMyUmJpK1JMMWtuUkQycHVmOCtVWWV0WENuaVRvaExFcUZFYXFKOERTTWxDNndSdjExeWNUbWlqREt6UGY1QVJFSHJ0ZWMrUCtFNXB3d0trQmo0ZFN0SWl6ay91Y0g0Rlo3UXpndWQwQjQzY0Y2aWhvMWJBSzV5KzJqY1AreUtXQklqY0w2QXdBQS8vOERBTUVhaTd6bEJnQUE=
kind: Secret
metadata:
  labels:
    createdAt: '1798278253'
    evenkeel.dev/owner: 137290e2ac5ed97c89a2224c1ded0d12
    modifiedAt: '1798278253'
    name: rolled-back
    owner: helm
    status: deployed
    version: '3'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-26T09:44:13Z
  name: sh.helm.release.v1.rolled-back.v3
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 2d2629cdd1e786eebdb11da61da37069
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:13Z
  name: rolled-back
  namespace: shop
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 2d2629cdd1e786eebdb11da61da37069
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}},"f:selector":{}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:13Z
  name: rolled-back
  namespace: shop
spec:
  clusterIP: 10.96.79.213
  clusterIPs:
  - 10.96.79.213
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: rolled-back
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
