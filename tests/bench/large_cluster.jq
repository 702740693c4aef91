# A curl config that creates $namespaces namespaces, or else $pods pods in them, the first 250 on "node".
def container($name):
  {name: $name, image: "registry.example/shop/\($name):1.42.7", args: ["--listen=:8080", "--log-format=json"],
   env: [range(16) | {name: "SHOP_SETTING_\(.)", value: "https://service-\(.).shop.svc.cluster.local"}],
   ports: [{name: $name, containerPort: 8080}],
   resources: {requests: {cpu: "100m", memory: "128Mi"}, limits: {memory: "512Mi"}},
   readinessProbe: {httpGet: {path: "/ready", port: 8080}},
   livenessProbe: {httpGet: {path: "/live", port: 8080}},
   securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: ["ALL"]}},
   volumeMounts: [{name: "config", mountPath: "/etc/shop"}, {name: "scratch", mountPath: "/tmp"}]};

def pod:
  {metadata: {name: "web-6d4cf56db6-\(.)",
     labels: {"app.kubernetes.io/name": "web", "app.kubernetes.io/part-of": "shop", "pod-template-hash": "6d4cf56db6"},
     annotations: {"prometheus.io/scrape": "true", "checksum/config": ("0123456789abcdef" * 4)},
     ownerReferences: [{apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-6d4cf56db6", uid: "\(.)", controller: true}]},
   spec: {nodeName: (if . < 250 then "node" else "other-\(. % 100)" end), hostNetwork: (. % 25 == 0),
     containers: [container("web"), (container("agent") | del(.ports))],
     volumes: [{name: "config", configMap: {name: "web"}}, {name: "scratch", emptyDir: {}}]}};

# A third each: unlabelled, unpinned, and pinned at a level that the pods break.
def namespace:
  "pod-security.kubernetes.io/enforce" as $enforce
  | {metadata: {name: "team-\(.)", annotations: {owner: "team-\(.)@example.com"},
       labels: [{}, {($enforce): "baseline"}, {($enforce): "restricted", "\($enforce)-version": "v1.34"}][. % 3]}};

def post($path): "next\n\($options)\nurl = \("\($server)/api/v1/\($path)" | tojson)\njson = \(tojson | tojson)";

if $pods == 0 then range($namespaces) | namespace | post("namespaces")
else range($pods) | "namespaces/team-\(. * 7 % $namespaces)/pods" as $path | pod | post($path) end
