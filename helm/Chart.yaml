apiVersion: v2
name: lineage-collector
description: Table and column lineage, with evidence, from warehouses and their code
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
