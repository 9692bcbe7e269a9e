version: 0.1
log: {level: warn, accesslog: {disabled: true}}
storage:
  filesystem: {rootdirectory: /run/evenkeel-node/registry}
http: {addr: "127.0.0.1:5000", secret: unused}
