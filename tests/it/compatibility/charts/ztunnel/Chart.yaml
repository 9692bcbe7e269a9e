apiVersion: v2
name: ztunnel
version: 1.1.0
