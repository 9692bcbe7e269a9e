{{ .Files.Get "files/crd-all.gen.yaml" }}
