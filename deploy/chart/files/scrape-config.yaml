# For a Prometheus that runs in the cluster without the operator: see docs/monitoring.md.
scrape_configs:
  - job_name: podfence
    # `namespace` and `pod` name the tenant, not the agent.
    honor_labels: true
    authorization:
      credentials_file: /etc/prometheus/secrets/podfence-metrics/token
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [kube-system]
        selectors:
          - role: pod
            label: app.kubernetes.io/name=podfence,app.kubernetes.io/component=agent
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_name]
        regex: agent
        action: keep
      # The pods declare no port.
      - source_labels: [__meta_kubernetes_pod_ip]
        regex: ([0-9.]+)
        replacement: ${1}:9754
        target_label: __address__
      - source_labels: [__meta_kubernetes_pod_ip]
        regex: (.*:.*)
        replacement: "[${1}]:9754"
        target_label: __address__
      # Named by node alone, an agent and its successor are one target, and their counters one series.
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
