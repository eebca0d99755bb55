apiVersion: v2
name: catalog
version: 1.0.0
