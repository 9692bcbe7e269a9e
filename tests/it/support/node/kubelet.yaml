# What a kubelet reports and when, such as its back-offs, is left at the defaults that users have.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/kubelet/volume-plugins
# Only the tests and their Pods are on this network.
address: 10.200.0.1
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
resolvConf: ""
makeIPTablesUtilChains: false
# The machine's swap, its kind of cgroups and its free space are not the tests' to choose.
failSwapOn: false
failCgroupV1: false
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
# All tests share the node, so none must wait for the Pods or the pulls of another.
maxPods: 1000
registryPullQPS: 0
serializeImagePulls: false
