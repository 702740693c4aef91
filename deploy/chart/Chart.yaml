apiVersion: v2
name: podfence
description: Keeps pods away from the cloud's metadata service, with eBPF on every node
type: application
version: 0.1.0
appVersion: 0.1.0
# A DaemonSet may surge from 1.22 on.
kubeVersion: ">=1.22.0-0"
keywords: [security, ebpf, imds, multi-tenancy]
