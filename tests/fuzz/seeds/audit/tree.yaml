{apiVersion: v1, kind: Namespace, metadata: {name: top}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {podfence/parent: top}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota, namespace: top}, spec: {hard: {cpu: 2, pods: 3, requests.storage: 1Gi}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota, namespace: a}, spec: {hard: {cpu: 4}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: "<script>\e", namespace: a}, spec: {replicas: 5, template: {spec: {
  hostNetwork: true, containers: [{name: c, resources: {limits: {cpu: 1e20}}}]}},
  volumeClaimTemplates: [{spec: {storageClassName: s, resources: {requests: {storage: 1Gi}}}}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: s, namespace: a}, spec: {type: LoadBalancer, ports: [{port: 1}]}}
