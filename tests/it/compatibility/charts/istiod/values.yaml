global: {hub: example.com}
pilot: {replicaCount: 1}
istiodRemote: {}
meshConfig: {}
