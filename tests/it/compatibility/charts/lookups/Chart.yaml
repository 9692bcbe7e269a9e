apiVersion: v2
name: lookups
version: 1.0.0
