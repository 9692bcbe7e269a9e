apiVersion: v2
name: settings
description: Two ConfigMaps, on which no controller and no allocator of the control plane works
version: 1.0.0
