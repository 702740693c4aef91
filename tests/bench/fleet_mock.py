"""fleet_mock.py SERVER AUTHORITY TOKEN STATUS: plays the agent and the kubelet of every node of a large cluster.

The agent of node-N answers at the Nth address of 10.128.0.0/16, with a real agent's STATUS. The kubelet ends each of
`podfence verify`'s pods at once, as it would end on a guarded node. Nothing is probed.
"""
import collections
import concurrent.futures
import http.client
import http.server
import ipaddress
import json
import ssl
import sys
import threading

server, authority, token, status_file = sys.argv[1:]
with open(status_file, encoding="utf-8") as file:
    status = json.load(file)
context = ssl.create_default_context(cafile=authority)
headers = {"Authorization": "Bearer " + token, "Content-Type": "application/merge-patch+json"}
connections = threading.local()
# By node, the entries that its agent has for the guarded probes.
probes = collections.defaultdict(list)


class Agent(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        number = int(ipaddress.ip_address(self.connection.getsockname()[0])) & 0xFFFF
        body = json.dumps(status | {"pods": status["pods"] + probes[f"node-{number}"]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Agents(http.server.HTTPServer):
    request_queue_size = 1024


def connect():
    return http.client.HTTPSConnection(server, context=context)


def end_pod(pod):
    namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
    is_control = name.endswith("-control")
    if not is_control:
        probes[pod["spec"]["nodeName"]].append({"namespace": namespace, "name": name, "denied": {"refuse": 1}})
    result = {"destination": "169.254.169.254:80", "result": "reachable" if is_control else "blocked"}
    state = {"terminated": {"exitCode": 0, "reason": "Completed", "message": json.dumps({"destinations": [result]})}}
    patch = {"status": {"phase": "Succeeded", "containerStatuses": [{"name": "podfence", "state": state}]}}
    if not hasattr(connections, "own"):
        connections.own = connect()
    connections.own.request("PATCH", f"/api/v1/namespaces/{namespace}/pods/{name}/status", json.dumps(patch), headers)
    connections.own.getresponse().read()


threading.Thread(target=Agents(("", 9754), Agent).serve_forever, daemon=True).start()
kubelets = concurrent.futures.ThreadPoolExecutor(16)
# The API server ends a watch that falls behind. The next begins with the pods that still wait.
for _ in range(1000):
    watch = connect()
    watch.request("GET", "/api/v1/pods?watch=1&labelSelector=podfence/run&fieldSelector=status.phase=Pending", None, headers)
    for event in map(json.loads, watch.getresponse()):
        if event["type"] == "ADDED":
            kubelets.submit(end_pod, event["object"])
