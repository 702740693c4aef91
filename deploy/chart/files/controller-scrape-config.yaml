# Goes beside scrape-config.yaml, for the controller: see docs/monitoring.md.
scrape_configs:
  - job_name: podfence-controller
    # `namespace` and `node` name what a series is about, not the controller.
    honor_labels: true
    authorization:
      credentials_file: /etc/prometheus/secrets/podfence-metrics/token
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [kube-system]
        selectors:
          - role: pod
            label: app.kubernetes.io/name=podfence,app.kubernetes.io/component=controller
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
