# A curl config that makes the objects of one $kind, numbered from $from up to $to.
def container($name):
  {name: $name, image: "registry.example/shop/\($name):1.42.7", args: ["--listen=:8080", "--log-format=json"],
   env: [range(16) | {name: "SHOP_SETTING_\(.)", value: "https://service-\(.).shop.svc.cluster.local"}],
   ports: [{name: $name, containerPort: 8080}],
   resources: {requests: {cpu: "100m", memory: "128Mi"}, limits: {memory: "512Mi"}},
   readinessProbe: {httpGet: {path: "/ready", port: 8080}},
   livenessProbe: {httpGet: {path: "/live", port: 8080}},
   securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: ["ALL"]}},
   volumeMounts: [{name: "config", mountPath: "/etc/shop"}, {name: "scratch", mountPath: "/tmp"}]};

# The first 250 are on "node".
def pod:
  {metadata: {name: "web-6d4cf56db6-\(.)",
     labels: {"app.kubernetes.io/name": "web", "app.kubernetes.io/part-of": "shop", "pod-template-hash": "6d4cf56db6"},
     annotations: {"prometheus.io/scrape": "true", "checksum/config": ("0123456789abcdef" * 4)},
     ownerReferences: [{apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-6d4cf56db6", uid: "\(.)", controller: true}]},
   spec: {nodeName: (if . < 250 then "node" else "other-\(. % 100)" end), hostNetwork: (. % 25 == 0),
     containers: [container("web"), (container("agent") | del(.ports))],
     volumes: [{name: "config", configMap: {name: "web"}}, {name: "scratch", emptyDir: {}}]}};

# A third each: unlabelled, unpinned, and pinned at a level that the pods break. Each ten are a tree of quotas.
def namespace:
  "pod-security.kubernetes.io/enforce" as $enforce
  | {metadata: {name: "team-\(.)", annotations: {owner: "team-\(.)@example.com"},
       labels: ([{}, {($enforce): "baseline"}, {($enforce): "restricted", "\($enforce)-version": "v1.34"}][. % 3]
         + if . % 10 > 0 then {"podfence/parent": "team-\(. - . % 10)"} else {} end)}};

def binding:
  {metadata: {name: "team"}, roleRef: {kind: "ClusterRole", name: "admin"}, subjects: [{kind: "Group", name: "team-\(.)"}]};

def budget: {metadata: {name: "tenant-quota"}, spec: {hard: {cpu: (if . % 10 > 0 then "10" else "100" end)}}};

def node:
  {metadata: {name: "node-\(.)"}, status: {conditions: [{type: "Ready", status: "True"}]}};

def agent:
  {metadata: {name: "agent-\(.)", labels: {"app.kubernetes.io/name": "podfence", "app.kubernetes.io/component": "agent"}},
   spec: {nodeName: "node-\(.)", containers: [{name: "agent", image: "podfence"}]}};

# fleet_mock.py tells the nodes apart by these addresses.
def running_agent:
  "10.128.\(. / 256 | floor).\(. % 256)" as $address
  | agent + {status: {podIP: $address, containerStatuses: [{name: "agent", state: {running: {}}}]}};

def call($method; $path; $body):
  "next\n\($options)\nrequest \($method)\nurl = \("\($server)/\($path)" | tojson)\njson = \($body | tojson | tojson)";

range($from; $to)
| if $kind == "namespaces" then call("POST"; "api/v1/namespaces"; namespace)
  elif $kind == "pods" then call("POST"; "api/v1/namespaces/team-\(. / $pods_each | floor)/pods"; pod)
  elif $kind == "bindings" then call("POST"; "apis/rbac.authorization.k8s.io/v1/namespaces/team-\(.)/rolebindings"; binding)
  elif $kind == "budgets" then call("POST"; "api/v1/namespaces/team-\(.)/resourcequotas"; budget)
  elif $kind == "nodes" then call("POST"; "api/v1/nodes"; node)
  elif $kind == "agents" then call("POST"; "api/v1/namespaces/kube-system/pods"; agent)
  elif $kind == "running_agents" then call("PUT"; "api/v1/namespaces/kube-system/pods/agent-\(.)/status"; running_agent)
  else error("no kind \($kind)") end
