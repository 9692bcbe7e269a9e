defaultRevision: default
