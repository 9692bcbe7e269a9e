apiVersion: v2
name: istiod
version: 1.1.0
