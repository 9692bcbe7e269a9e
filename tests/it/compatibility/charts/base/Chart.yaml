apiVersion: v2
name: base
version: 1.1.0
