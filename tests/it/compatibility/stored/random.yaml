apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 1
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:serviceAccountName":{}}}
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
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-26T09:44:12Z
  name: random
  namespace: shop
spec:
  adoptionPolicy: Never
  chart:
    name: random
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
  - lastTransitionTime: 2026-12-26T09:44:12Z
    message: revision 1 is applied
    observedGeneration: 1
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-26T09:44:12Z
    message: all workloads have rolled out
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-26T09:44:12Z
    generation: 1
    manifestHash: sha256:7609bf6b3b432cdf1f594e4643ae8e7815e5ba6fb7106c7b1b93e5ba01744f3f
    reason: Installed
    revision: 1
    status: deployed
    summary: Secret/random added, ConfigMap/random added
  manifestHash: sha256:7609bf6b3b432cdf1f594e4643ae8e7815e5ba6fb7106c7b1b93e5ba01744f3f
  observedGeneration: 1
  revision: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xZWZOjuLL+KxPEeXOdZt/qjc0GG2wD3q/Pg5DEYmOB2bxM9H8/gV3V3dVdPTM37uVJ+jKVpFKplFL5JxUX1Qk01Cv7QhUXgivq9U8qqYq2pF4p3GFyxDj/gnBHvVDHjCDqlTJSUDUBzjGoMfVCEXDCdQkgpl6pOi3KN4h6pSpAUHGivr5QdQqqfmgvBN96ybEKWEnFgEOyEAmcyqgYSTIbqyAWAeRiGQoS4KSIw4yMI0mOWFGEjCwjVUBKxFIvFCZNleGaev2fP6kKd1mdFeQxjQqDum9SDqkbkOcYUS8UgE32I0i9UAkmuAJPmH2hToBkMa4bG9TpYyqAE6VXWWLUKJYiPhJ4DqKYjUVVwIIk8AArWFZYEYsRkOJIZhkJyhEbqXyPMKwsCDEfU70+sKiQmSW4bqhXipMxUESEIIckNeIVVVaAoPBxLIgSghiwgsTxAhsJLGYElWUVVuGQrGJVFFmBEyD1QsF+BVa4ek6ZYr8wX5h+jg/xDCf9m+X+zUkLRn0VhFeW+8LzvMyqqsruqBeqbk8nUPWLEGJY4YZ+LtMfACGMXv4wChJniQfKD3g/rueG/bhp0aQZSXpFivI2i6lX0uZ5LxlCjHvu16Zq8QvVkrIqOkyo1xjkNf76nxcqI2Xb1L2T1SWG1CslxAhLEhNHiizwkIlkUWUEXpaQyEIOqoqAVEaNJY5RYpnDKuJlBgAMVRVhgUFyP+8KI1zmRa8aywHMczBiMWQ4xLAYAV5U2IjlZMjGGPMRg6DIizKHkRSBmONVmWMBwyOFwywnUS9UB/K2dytKEFheigEvihEvyQpgWUECiJViGSuSoGJViCMhhhwbY1nGCs8ykJGYWGIhAHGsgPeF+u5MGMYKhxheENlYgrLKiaokS7HCRAiIMuSgwkoKYhkRsZiXpDjmAM8oqohFBnG8KPVbqczIw3q4NzMlwwhGEEZAlkXIQ1XgOV6SoliFscIiOYpjGTGxqnAi4oDKsAKGnCgCIEYxBErE9TrmBTz+xnEYjmVlQZGF3nFO+FT0v5YkLMaYlVQl5jgpFmMssDLmOKhKaszKHPVK/bv/dGvkTP8IQu2PeeCstIX1x8TaPih74jmOVVwcXdMmhuZbmloAT18xVenGc9oWzK0uDbcSWGgCN56MylCbVJdDm3kLe74JsbHak7HKSfNWdjN/Axlk+GYkD3RHqNIBzhb1uXa3zg2eDrYy6eRwQRZLgQknhRsd1t1yqe+We2LzUzHaCUSjq/OSlvMjuJwGmwFOi+lR3dXcjB+M7SpC5vByUy7xdcDQ6XpjYOuA25GyCveEM2pYHxroKjfx6HbHm9Hcr9cbmixvbn2eqK6kesrIKLjRJlulipZMiHsfDUczYcMNRRbvybS7Xa+3YmquiH2RtckqVgPzyHDJwUq3d7dwpGGB6JIeDiEzF/l7XHMAjN1ulJeZM5DwntzO3tmeV8JquNMWh9LdngeXVLrUqN1YPBrupi7vNL5jar6ma4Wja/puDqbSZtedJU9dnfdETNgpC6WhCApUxvVwYwairxLZkNTDcXRU3NmUbQufTTJaXTfr9Xg9HQ/H/EBS2h07mNJ7ckimzJIe19VtNuzmlncAu7vZmr4+C/3DWJ2xiYbPxmAd8Y3YVscmXE5hpYmT5Xqaa5Vi7gkcCFoasRa3FI8muK559wpLhpHZdrzTDCbzzIDY4SmT+Ij3N52Xa7J2nt+2ZbJsanFO9iRm00tg127Fz5yWCy6jgWONi7V/X8rttDV87marzmp9HTeBLCwLEVw6Oxg3s1Qzo/tGjvZksp0NF6wxgvPEH1lnbXI5OdbGlnQvONvC/VB00zu+Lu2bGadrhTvP46G1qQtwicdedPUGe0Kvo8ANl0aytbQBWsgiRsXVHg1IXWwtUpxUeZWIMrovxGrqaZs5t465gzuOBZM936KS2RMXRrQbno21elDB9hIKN/ugXyLVGWizFt7R5OJy3pVuthP3rLIjXNN5xNu77lTxadKNnD1xOE4sNmN/Y6WHSWFYrj1KJVccOsdpMvfWRD6f9XCXFWdGDNSlHV7DE2fOlYfO9Ph23pOtbQJYyys+5oaVNsrto5yJnZRUalYK+RWtx8thDlrNacNIdlV9uZNM9XYZHpb1Xcrs6Z4co0Uiegt1xB5Rd7hP23V9TcxmObkEQ7lNivlECpXEzumZdqkHp7GIWz9HhjlILNDFW39Pil2rOdEaIJiJ0cIJXXZl0zXvTbHFbdV0tZtvTvqxNpKt5sMuHQhSGPsFYZHjdnNndNuThdAVLExnLEFny4/zzW4j2wLikkXIXra+0Yq7e6rGMsjgdNbJ9lpahNrZnExa1Cxyd7gnx8UKnE6G2zLiYjI8rc7xLt+V1THLiXrR1fQAD+cRi9mJ4t5bootgsqmAPuum090txCt3T6oiNc53lr/EOUKCYllHWw0vEz3xTc8L6uogccsyOXt+tBjEA0KKqQRY2mmO+a4AB7ndE/esdipz1YGF1PtIDWZrmjkvCCmF1XK9CZMm9pMhjZRVbbtDmeHT2yr1gzmyo0t+d1fBnlTKYGLjmxjUHo/PN2voWh1nJ0OJCdNDlXncJmjD221y70zPIPq6sEl9LQYtRNkyqFCxJ3M5rYa91qOmGRkH4wpWWxPvwFJf5MfLEjZHCY7WM3W3golmDFo6BzelRMP5+LRib4flnoSXYLcUbeYqobGxzGQfyaO0Kw9Ozs8BjNeT5LybllflMG9FU/GYbr7ZHC8FXI5ddrbWpntSytakWkD9OFCWTBJt3dMErIVYttxsE8Ljbi4f66GIzvLRJgv/7C3v582ePA4ba2r+5hCiXijESDKviLwCY1mAssSKMcYxD1XIKlAQ8MezzLCChTN0DG1hfT/HDPVgGBqSEq0/zxIn0GZnexRM65Plx2N/NasiNKiW/sX0t+NJsXPSDk4133J1X7vsyfBgLT3dGWns0tKunrvbpGm00etdKB4ijrnYKZx6h+3VOzicZx6ZqWnd1g8MPrA9+YYetLUX+Bcr2Zor3zetS5Pj0bCBo2vunqZdtDAMLXR+1kPfE93XzCSx5pppGJpfGEli6docjA7aCk2kkL/T14HGaThdz07Hy2yahel5mRhnxZGLg3W97wnLkCQPY9Qe5PYmHIf81PaPGjegk3A2EWJSHOVJZXCGR8bFlTaqAXMUGXY2tbKzwQlstSfsUFuvdPWO1xweX+aSlM8H4m5Uj7ucJgUwd/N1ND00dBZIHO9fodd5thI3c2GVX0jq8HtSpd1w2SSV7TryxqC9dmfIopdUUIGQhLmXyZOsCwfdYq4n52maC/k21hyjvCnXNDi0wz1RU4w2h0ipITybPru7KrOLkW/opS9Op4VzddbeTTJmKbBjKb4Gm6k5QAovT0+nLJSvJdiTbTZvSX0+TNK7NBgGa98SpJCbdLWDa9eO8uuUD9aLUL25S0O7WJoGPNozmYvZr1nAzPdE821a13xTS9aJpzO9X6Cx76893R8ZRj3S/OVQv3i6niSVnlhD3YemdtA8PZmu7MDT90SLFUs7aJqnMSMjPI9CJ+JN39KNy1LTBEfXfAMZyuzunq+2KaXSjLnOw/FmNw+B0EauvyfbMXDO2GcDNQtyJB7j+7gZtn5tHFZ25BGzVrdeM7iIrFYeGJwbPj1Bo23jG0LmeVgJ96SexBYZ43SBVHckiaNW34Hbyug2/jGQG7Xc4UisYBZctYEGmNMia9D8dMlnJIg0sT6CPQF8mlTDo87OT1lqBZ7l66USVVG8WF5Lejuq6SRcgZOQXZgqvazY5HiebkajSmdMVyVOsifIn9z9UQF2ZDmSZyAQQrjkrENZeKntMaMmilI9VqtOWF7LqOj0eI6Ke6dvFNN2hs613hN7dR225QCfVT3RaQS9zF5wgX8/qoc1QwcXrb3zSbUMgvDCd+N7ti6bDix99YfI82vI6KOOwMqixCLEyDEnY4gUlRUVRogjqGAZ9Tfof3HgXyzzL1k6mYshc737wQwIE+/LLtnNsCoPLWHD2/jkjtcbWeXwF6U0tANg9XE+BH2a8CEjzuplmVQA4bdE7JHqz6IDho9U7OsLlRfFsS3fOsc2wt+zy479wgtf+D6/LLM3uM+6KYBOWd33KpxkdfNMpb8clfpLVtBdn6L/DQfttQ1oMpKscZQWxfGZerZvOfnfD1+BPEMPAdo757zIM3j7v4zVM4Keye0/F/E7/csMXxtMHhb7aJjPKbTR1k1xCnBdtBXEJo4zkn0X9ns7/45Ga3MnxFWXwf6lBpRl/T7g0aKNgjRVkee4Ct795TvRBPhUkBA3P2KPRPuEyY9ggMs8g+AjZwhB/sNP6bABDY7b/I2rbVJMmgx+MpnfkOgQ53HYPry21xZf/op5URwx+cBWVNn98799QqHdAoL87W8ahLiu/07Yj/r970cEbY7/wYDfiS9qCPKMJN8m9QNA272ogjQgnxdIe6Ph6mdG7hfgL0ZGoIHp82/vTdqoCjIuoh+hZxfiqsnifpHwx33wOYE2vsNhlpCMJAE+t/3zWf/kVFQoI7+u5OcE2n17pkRZDYsOV7cPgz5BaYugsshIE+bPbfPjKyjdsSAvU8D+Dqd/eh3tmZqPk/4Zoq0eoF6oOC8u8Lkjv4Ayq3HV4erD0L/hoId5cQlhik/gHzDPq6yosubm4g7nP8cugptLUR0zknxQ4DOYduYaQhWu698ykOQfkI0c/J5n+gS/xfdPmd5CneGYQc9SIPxR+Q8AHbSkyU74/bflQ/ST81ubnhfIzOqqLXu76C1KHuGrigD88vug8ldk2sjbusFVUDzC4z9l/X4s/eWIfyL1J3Fvh83HCfwC0iZ+mPbNWJ8wvJ9aRg6y0z9gWeBTmYMG/zXr+yasQZYXZf9eX1Tf1PwVpJ26yQpj6nxK/bZ1f0f6MBymGLV9JPxgms/gb1vp3Tx1U1Qg+WjTXzDaCB2zyrpHPP2UOi0Q/h0tfIIGKAHMmtunbO88v9OKXhV5e8Ja0wCYvh3qf8FUZVHb4G/79DGrjqW/+9LjRnEqC4JJ05/37ZON/lZTeHbfA+wb9T38PZrZs07z6LnZKWsCQJLeCH0M+FZpenaf1nlrzavieps9tumb3Hl/V60bTJrnDD5H3931ude/NZ42+SivQNYVw5+xeVE1w6K6gAr9QvpVpwL94Pff7049y/fL2DvpuQX8tmj6eP7DpeoR6/rizXv7/Yr3vaNBWLTvdn3DftXn7Zr0PFz/88gLtDLrr/f/eaHS/99K2NcXqqyK50nw+idVtY/alSQpnICVWMKKAGOFeqH6q/SbBs+j8pFslGV+6zVsSfas4PUu957OxCDL2wq/F6LKqojeCntPIMk6TJbls/u1r0L1gou+CvYn9d096b5++Vb3ol4pG+e9Q7yZ+jPi1xcKVqgvFj2KPW1Fer2//hcAAP//AwDJWcSvVh0AAA==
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
  name: evenkeel.pin.shop.random
  namespace: evenkeel
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUM5akNDQWQ2Z0F3SUJBZ0lSQU9xSEdSTnNtRVFmSlFWT3JiZCtyVVF3RFFZSktvWklodmNOQVFFTEJRQXcKRmpFVU1CSUdBMVVFQXhNTFpYaGhiWEJzWlM1amIyMHdIaGNOTWpZeE1qSTJNRGswTkRFeVdoY05NamN4TWpJMgpNRGswTkRFeVdqQVdNUlF3RWdZRFZRUURFd3RsZUdGdGNHeGxMbU52YlRDQ0FTSXdEUVlKS29aSWh2Y05BUUVCCkJRQURnZ0VQQURDQ0FRb0NnZ0VCQVBhR2pBVmRLNlMzei94K0EyQWVoV09ta3dPTmlTaHFVZ0NxOEk3b2pFeHoKMTBuZ2xTZmR1ajd1eTRrRjNOSFFrQTIrL2dTT0s0Zm5vazdLckMyQ01uSm94L0NyKzBrNTAxT05FaXFDMjQxcgoxRkFXVkI5emVXMmVKd1A2NmxQKzVaR3NKdmwvbm9hRFpQV2JOanQvaVI2MjNReGNNdk1IOGZ0UDRWbHduaEkzCnJodkZVdGdySExJN1hDL011WkM3NU1ncmM4Y2NuU2xNaTdLaXZTK3ZUUEJncU5obDRsWWZBSUNweTh4aFJqdUYKOWhlZFhqYjhzY2NxRFExWng4T3dDbFgvVVE1Tk5vSXhJV015NkNPaGFIZjZmeFJYTkQrZDgzN05tbWlTN3hwYQpZaVB1bnNxaktoejYrRlJXUUU0NlMyS3ZzSWVzTEhibHhOM1JXVFM5eUxVQ0F3RUFBYU0vTUQwd0RnWURWUjBQCkFRSC9CQVFEQWdXZ01CMEdBMVVkSlFRV01CUUdDQ3NHQVFVRkJ3TUJCZ2dyQmdFRkJRY0RBakFNQmdOVkhSTUIKQWY4RUFqQUFNQTBHQ1NxR1NJYjNEUUVCQ3dVQUE0SUJBUUNkQzhPekxxeEhENmg2TzB4UFNKWFpQU2E0dWJMUQpZSmFJcWVRMVI5aVJsZDVrZnpKdEZ1UXNDalZIYk1uRHM5WU10K3c1MUFwajBlbENRL0tkR1l0UUM0aU1NZThTCnNLZkVuSmVoVGQ5TEc2NUd1QlpheVZDdlhRa1I3dDlwWmViNXJjaVJ4QStBYTBtVGl0ZFBtd2xPblJiQTVza2EKYTNoZ3JGa0IxUG1paEVSTUVRQnA4YnJiZlRVeHAvWUdzL2dTVmFtNGl3MHJod1YxZ2txTlhHR3JCMERMOW5JZwpkUUt6UUdvYVpuVUc3T2FSNFNjVTJFanBvTWhITTBHdGJiaEJmOXJ2NFV4cGJvdkJmUGRvenZCWDhESElGSXhzCkhWeEZ1cCtlcTlCZ0IvZGNNaUhUMlJRems5alcwL1J3QXV6M2dyVVJSU3czdkp6aVdwdHZhVVE5Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
  id: N2Q2OWQ2ZWQtMzcyZi00OWFlLTgwNDUtNWQ4NzUxYjdkMzU3
  login: YWRtaW46JDJhJDEwJDc2bURURjB4elFST2E0S00uWmdaT2U5N0ZFNFgzSGVtTEpXWDc5MmUuOHBDQWphMUJKbEZh
  number: NTI2NDY2
  password: MmNnSnIySlZlaVF1UmxIR3ZQYXh0NXBr
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: random
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 73fe61499339a7eb833d7173d1514ad5
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:certificate":{},"f:id":{},"f:login":{},"f:number":{},"f:password":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:12Z
  name: random
  namespace: shop
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTHNRckRJQmdHWDZWOHN5blJoQlQvTitpZXFVc1JOVVF3S3Y2MlVFTGZ2VFJEOTQ1MzNPMUladk1nVkpOYzNpQU81bUxzVi9LYUN3U2V2bkxJQ1NRRlFsb3lhQWMzMHg0TWd2TWw1cGQzRUhDZWJRMmxIUzJ1aVp1SjhXVHpWcUp2SGdKTHFOenV2NE9nZWpWMVVuVnFtbnRONDBoU25ZZGh1RWl0dGJ4QklKcS9ocmVBWFUxdG9BOEFBQUQvLzJ4VFczT2lNQmo5TDNsMnVvREZyczcwQWJBZ3RyS3JhQUxaNlVNdVNNQUVtQW9vT3Y3M0hlemE3ZTcwOWJ1Y2MzSk92alBZWmpMWmc4bXYxd0dRSmR1QlNkRklPUUFxcVFrbk5RR1RNeUJWQnBPM2ZWWVdZQUphQXd4QVFWUUNKdUNORkx4VVlBRGFqN1orcDkxcDRESUFleVlTUlc1d2RhSXFTZW9yMHhtOEE0Tmt1Szk5WjNXSW8rREVqWEdISFd2ME03UzdHSm03SlRvZWlPZis0RWhMRi9reTNVYmFjeHpaRlZTd1k0WnNhVjZtUEg5NkpvWnM4TFJNTndiTW1ZS2FvM1RKUFhjWFJ5dnhJN01mcUhKcnZDN1RaTGhQWCtSY1VnOEtabXlhZFY4UDdmRTJ0TWRPRVdoTXlRWnJLOEc5cDVHVFdTbnozQk1iOHBhcDVjaWYxUS8rek5YcGNDWC8xV3VQdDhzeTliMWppdzNaOUh4Slo1ZDhaZ3MyREliWXNiSVlyV3FDN3JQLzlyNS80TTMwY2M5SDBJMEg2Z1N0ak9DTEdWckFPbGF3KzhOejlTbEVwdVpQclhTeHRnNkxxWFZZZkxFWEc3RGpubFFFQllKN20zY2VSeFFZbVd1TWptcGp5SUlxdUZ2MmM0NlY0VWdJR3RsN0hKbzVOYlRNOTh5S09uWkQwQ0ZkbkdMOU9UU25PSnByL3V5UXNnaTIzTnRjODNrSnRkcFI3b0ZBTEZrUlZOUzRIL216K09pb3VxSzlqMDlCU3hXdXNLWUxabFUxamxZQ2U2NFc5L2tZcHFEb3BzME1NVHJLT0Fya3krNWE3L0hUN2JKNnp6WHRQUTlhNm8xMWx0K3l4WUxPb0dSZHIvblk4c2hQdDQ2OXd3Z0xqbzZhNzh5enZ1OW50OHgwZ1c5ZWVHYkx1OTQzMkpCSXVNd2I1K1FMSDVtQ0JvbHU3L3I4Sno3cGxYUEpsVHdSTkc2dWUrbmo0OStEK1RpRGJ5WE5FMWJ2N3pxaUpMaThEa0JMWk5PZngvbHkrUTBBQVAvL3JKUkxyN00yRUliL1NwUit1L1I4SVlScmR1Wk9Fa2dNdVozSVVtWEEzQUtHQUFHU3F2Kzl5amxxRjFYVlZiM3pPNjlueGg3citYVmFZcHJGcE8ybXErbkh4d2VpdjB6ODZ0R0VaRFZwTUkycWN0NlJzaTV3UjlwNUZlUWs3TnFmVDF3V2lPSTZPNUdtelNxNm12UUxSRzhaalZZVG40UU42UkF0U1ljajNPSFY1SGVLeTcrelRmNUF0TzJhakNiYU80am9aRkxqdGgycUpscE4wSlFOazNYRHJrOGtndyt2c014K2o4ZU9yMjlvK25ZV1ZaTFJ0dzFIWlVaWFAxajhZOEg4RUlWU094ak0rSUxlRG5NYjUrYzF1ZTZJTEJvNmQxbGFwTnl1enhkUlpzbFBxVlpCamhmS3VqRHdkOExzcTZnWUNYSWtrT2hqS2JMeEJ5ZGo4aUV4SFAvQlI1TElMd0l4V3ZMaXQ1OCt5b0EwN3pNOEszQ0M4SzJHcE9teU9BdHhSOTZoai9kU2ROTjJKNnJ1SFd6RFZzRkIvMUlSb281dHEzS3VxaUFTRWpEWUNraHNEK3p1bHVtNWJhbkRlQTFQdXlhSVpzMFJEaHI4WEcrcXE1MzJvUXVndmxVZ0dCQ2lScTRmSGNVMndlS29nOUhaWGk5cEdseVU5dXJ6ZWNBeWc1V0dycE4vams1dXM0NTJZMXhOZjU2L3RQQkxlM2Z4bDV5RHMrUEJRVTgrdFJPRW1qNTBCVEdOTGpUSFlsdTZmWEJRVmVEYi8reEVRWWdxRUdoSm91K0JwcW9BVm1xUzZBcllZek1IcDJnaitNdlhmSndCRnBEMHZDdHZ3ODdOL1BSK1ROUzdaSXRWcm84dmhPaUNvVW5oeDlFakZ4OVA3bVlzWFF2ZUFEdWJKLzV1dzhXMHVvbWJSbVZWaDY2cmNhNDJNK2JHTTR1ZHEyZDNsZVVXelR1RkFjNG5SWDZSTTB2V3cxNFFpdjJNdjVydHVpL210TUxhZFg4TzNMeWJaNTdBTHVFWU9yMWpTWEczNTA3RlFGTjdpUkJ0MHQ0NGRrbGpiVzN4b3M2ZHgxVVZlU2RwUWlrTXFWODRtYmpKZW4vV0gvWktjbmZUZ2lzK1kyQ3I5Vk1hVXk5L0dBaFJPU1hSSlEra05nenZHbHhjUjJrM3FNVmxmb1M4NjFiMmFKK2RwNkR1VW16RlFqeDZGMWViUmRKU2RNc3k4OFd4eGdqUnoyei9vTzA5MzZRdllXWjRaNmh6Z3M5dSt0WW03ZFlLaXRGZGV1ZURMeiszUnhVTU9nRFltVHNhTTJqdnlYbk1IaUVLb0RWWEFOUkFjazRjaFhuL2oyZ040ZGxSb0ttcXJRbmcwVkFHUjFHU3BGRVMzVkJncUlFY09FcmluaXpQZVE4VnhKSU9jZ0Fjd0ppcWZ6ZDlPMWhxVUZmVTRRZ0FaeXNBcXBFcTdWN2IrMmhwUWlyc21ISHZyeS9YdlkrNVI3Q0Y3NHVzc1gwbmNPSEptVmRFL0MxK3JUdmpBVnMxUDFtQlE3VlcvblM2MmNBdlFKMHpwRkRoZkJPWm54MVV1Y3h4aU9RalJOdE5yTk0xU1ErUnZEVUYzbndvVi93OHFmMEYzanl4aytzckNmZ216THdSekFCbXlrUFdSZnR5S0hiVUN3RGYzdDdQaVpkcDBoZzNaYkV2czFUM0hCMHF0UlEwUVh3NGp2WDgwMnpuaVgvQ0paY05USk1PcDBWeXU3c1gwMndVUnR2SzFFNFFvaEhjdktCWjRTczltdUlPZTV3ZkhsazlyeXNudFJ6RzdJSWdWV0s1NmJualdBZFZyOFQ3cUhyMXlrWFNMTnV3eHhZaGFwMUc0MUhQeUYxV0VtVWVoVTVtSFZnUHZtNXlmbWJtM2dBZXIyWFNIRDNQSDViOStwV2Q2NjdIUnlnalJMOTRvYnZhdnpIa2paMy9nOVZxUmVNc2NYRDluN2ora3I4NFZ4WFZvMWxOZ3VKQjN2c1NSMS9BVzRpeXhJb1N5N1BmUEd4SW4zMlhRdFBGVzBKMCt1c1UxM1h4L0swa1hWcEYwOVUwYlBIMGp6OEJBQUQvL3dNQXQzOVllZXdLQUFBPQ==
kind: Secret
metadata:
  labels:
    createdAt: '1798278252'
    evenkeel.dev/owner: 3c7a9fd45af5cfb2558eaf0216823bc4
    modifiedAt: '1798278252'
    name: random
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
  name: sh.helm.release.v1.random.v1
  namespace: shop
type: helm.sh/release.v1
---
apiVersion: v1
data:
  colour: blue
  made: '1798278252'
  revision: '1'
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: random
    meta.helm.sh/release-namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 73fe61499339a7eb833d7173d1514ad5
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{},"f:made":{},"f:revision":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-26T09:44:12Z
  name: random
  namespace: shop
