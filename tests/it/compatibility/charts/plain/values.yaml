colour: blue
port: 80
workload: false
