apiVersion: v2
name: random
version: 1.0.0
