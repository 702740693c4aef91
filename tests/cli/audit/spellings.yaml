# Ways to spell hostNetwork. To kubectl, each pod named on-* has it, and each named off-* does not.
apiVersion: v1
kind: Pod
metadata: {name: on-yes}
spec: {hostNetwork: yes}
---
apiVersion: v1
kind: Pod
metadata: {name: on-letter}
spec: {hostNetwork: Y}
---
apiVersion: v1
kind: Pod
metadata: {name: on-tagged}
spec: {hostNetwork: !!bool "On"}
---
apiVersion: v1
kind: Pod
metadata: {name: off-word}
spec: {hostNetwork: off}
--- # a separator with a comment
apiVersion: v1
kind: Pod
metadata: {name: on-last-key}
spec: {hostNetwork: false, hostNetwork: true}
---
apiVersion: v1
kind: Pod
metadata: {name: off-last-mapping}
spec: {hostNetwork: true}
spec: {hostname: web}
---
---
apiVersion: v1
kind: Pod
metadata: {name: on-merged}
x-host: &host {hostNetwork: true}
spec: {<<: *host}
---
apiVersion: v1
kind: Pod
metadata: {name: on-merge-after-key}
spec: {hostNetwork: false, <<: {hostNetwork: true}}
---
apiVersion: v1
kind: Pod
metadata: {name: off-key-after-merge}
spec: {<<: {hostNetwork: true}, hostNetwork: false}
---
apiVersion: v1
kind: Pod
metadata: {name: on-first-of-merged}
spec: {<<: [{hostNetwork: true}, {hostNetwork: false}]}
---
apiVersion: v1
kind: Pod
metadata: {name: off-quoted-merge}
spec: {"<<": {hostNetwork: true}}
---
apiVersion: v1
kind: Pod
metadata: {name: on-tagged-merge}
spec: {!!merge "<<": {hostNetwork: true}}
---
apiVersion: v1
kind: Pod
metadata: {name: on-binary-key}
spec: {!!binary aG9zdE5ldHdvcms=: true}
---
apiVersion: v1
kind: Pod
metadata: {name: on-escaped-key}
spec: {"host\x4eetwork": true}
---
apiVersion: v1
kind: Pod
metadata: {name: on-aliased-key, annotations: {key: &key hostNetwork}}
spec: {*key : true}
---
apiVersion: v1
kind: Pod
metadata: {name: off-other-case}
spec: {hostnetwork: true}
---
apiVersion: v1
kind: Pod
metadata:
  name: off-in-text
  annotations:
    text: |
      ---
      spec: {hostNetwork: true}
spec: {}
...
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "on-json"}, "spec": {"hostNetwork": true}}
---
{apiVersion: v1, kind: Pod, metadata: {name: on-flow}, spec: {hostNetwork: true,},}
---
apiVersion: v1
items:
  - {apiVersion: v1, kind: Pod, metadata: {name: on-item}, spec: &spec {hostNetwork: true}}
  - {apiVersion: v1, kind: Pod, metadata: {name: on-item-alias}, spec: *spec}
kind: List
---
items:
  - {metadata: {name: on-typed-item}, spec: {hostNetwork: true}}
apiVersion: v1
kind: PodList
---
apiVersion: v1
kind: List
<<:
  items:
    - {apiVersion: v1, kind: Pod, metadata: {name: on-merged-item}, spec: {hostNetwork: true}}
