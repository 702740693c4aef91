"""AWS for the lab: moto, behind a front that adds what moto lacks.

    aws_mock.py DIRECTORY

The front checks each signature with botocore and each call against the shipped IAM policy, cuts lists into pages
of two, and knows access entries and Pod Identity. It serves port 4566, and port 443 with DIRECTORY/tls.pem. Each
call is a line in DIRECTORY/calls. Tests steer it by POSTing JSON to /mock/set, and to /mock/SERVICE/METHOD, which
goes to moto through botocore.
"""

import collections
import datetime
import fnmatch
import http.client
import http.server
import json
import logging
import pathlib
import re
import ssl
import string
import sys
import threading
import urllib.parse
from typing import Any, NamedTuple

import botocore.auth
import botocore.awsrequest
import botocore.credentials
import botocore.session
import moto.server

DIRECTORY = pathlib.Path(sys.argv[1])
PLACE = {"PARTITION": "aws", "REGION": "eu-west-1", "ACCOUNT": "123456789012", "CLUSTER": "prod"}
POLICY_FILE = pathlib.Path(__file__).resolve().parents[2] / "deploy/aws/iam-policy.json"
POLICY = json.loads(string.Template(POLICY_FILE.read_text()).substitute(PLACE))
MOTO_PORT, PAGE_SIZE = 4567, 2
# Starts each page's token, so that it must be escaped to come back whole.
TOKEN_MARK = "a+b/c=d ~"
EKS_ACTIONS = {
    "": ("DescribeCluster", None),
    "access-entries": ("ListAccessEntries", None),
    "node-groups": ("ListNodegroups", "DescribeNodegroup"),
    "fargate-profiles": ("ListFargateProfiles", "DescribeFargateProfile"),
}
DEFAULTS = {"mode": "CONFIG_MAP", "access_entries": [], "throttle": {}, "fault": None, "lifetime": 3600,
            "padding": 0}

settings: dict[str, Any] = dict(DEFAULTS)
keys = {"AKIAMADEUP": botocore.credentials.Credentials("AKIAMADEUP", "made/up+secret")}
session = botocore.session.get_session()
clients: dict[str, Any] = {}
resumed = threading.Event()
throttled: collections.Counter[str] = collections.Counter()


class Answer(NamedTuple):
    status: int
    body: str


def refusal(service: str, status: int, code: str, message: str) -> Answer:
    error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    if service == "ec2":
        return Answer(status, f"<Response><Errors>{error}</Errors></Response>")
    if service in ("iam", "sts"):
        return Answer(status, f"<ErrorResponse>{error}</ErrorResponse>")
    return Answer(status, json.dumps({"message": message}))


def throttling(service: str) -> Answer:
    status, code = {"ec2": (503, "RequestLimitExceeded"), "eks": (429, "")}.get(service, (400, "Throttling"))
    return refusal(service, status, code, "Rate exceeded")


def expiry() -> str:
    end = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=settings["lifetime"])
    return end.strftime("%Y-%m-%dT%H:%M:%SZ")


def is_token(token: str | None) -> bool:
    return token == (DIRECTORY / "token").read_text().strip()


def allows(action: str, resource: str) -> bool:
    return any(
        action in (rule["Action"] if isinstance(rule["Action"], list) else [rule["Action"]])
        and fnmatch.fnmatchcase(resource, rule["Resource"])
        for rule in POLICY["Statement"]
    )


class Front(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.route, _, query = self.path.partition("?")
        self.form = dict(urllib.parse.parse_qsl(query or self.body.decode()))
        answer = self.steer() if self.route.startswith("/mock/") else self.serve()
        self.send_response(answer.status)
        self.send_header("Content-Length", str(len(answer.body.encode())))
        self.end_headers()
        self.wfile.write(answer.body.encode())

    do_GET = do_POST

    def steer(self) -> Answer:
        given = json.loads(self.body)
        if self.route == "/mock/set":
            settings.update(DEFAULTS, **given)
            throttled.clear()
            (resumed.clear if settings["fault"] == "hang" else resumed.set)()
            return Answer(200, "")
        service, method = self.route.split("/")[2:]
        if service not in clients:
            clients[service] = session.create_client(
                service, PLACE["REGION"], endpoint_url=f"http://127.0.0.1:{MOTO_PORT}",
                aws_access_key_id="setup", aws_secret_access_key="setup")
        return Answer(200, json.dumps(getattr(clients[service], method)(**given), default=str))

    def identify(self) -> tuple[str, str, str]:
        """The service, the action and the resource."""
        if self.route == "/v1/credentials":
            return "agent", "Credentials", ""
        if self.command == "POST":
            service = {"2016-11-15": "ec2", "2010-05-08": "iam", "2011-06-15": "sts"}[self.form["Version"]]
            profile = f"arn:aws:iam::{PLACE['ACCOUNT']}:instance-profile/{self.form.get('InstanceProfileName')}"
            return service, self.form["Action"], profile if service == "iam" else "*"
        cluster, collection, name = (self.route.split("/")[2:] + ["", ""])[:3]
        kind = collection.replace("-", "").removesuffix("s")
        resource = f"{kind}/{cluster}/{name}/id" if name else f"cluster/{cluster}"
        action = str(EKS_ACTIONS[collection][bool(name)])
        return "eks", action, f"arn:aws:eks:{PLACE['REGION']}:{PLACE['ACCOUNT']}:{resource}"

    def serve(self) -> Answer:
        service, action, resource = self.identify()
        key = re.search(r"Credential=(\w+)/", self.headers.get("Authorization", ""))
        key_id = key[1] if key else "-"
        answer = self.decide(service, action, resource, key_id)
        page = "next-page" if {"nextToken", "NextToken"} & self.form.keys() else "first"
        with open(DIRECTORY / "calls", "a") as calls:
            print(f"{service}:{action}", answer.status, page, key_id, self.headers["Host"], file=calls)
        return answer

    def decide(self, service: str, action: str, resource: str, key_id: str) -> Answer:
        if settings["fault"] == "hang":
            (DIRECTORY / "hanging").touch()
            resumed.wait(60)
        if settings["fault"] == "portal" and service == "ec2":
            return Answer(200, "<html><body>Please sign in</body></html>")
        if throttled[action] < settings["throttle"].get(action, 0):
            throttled[action] += 1
            return throttling(service)
        if service in ("agent", "sts"):
            return self.pod_identity() if service == "agent" else self.web_identity()
        if not self.is_signed(service, key_id):
            return refusal(service, 403, "SignatureDoesNotMatch", "botocore signs this differently")
        if not allows(f"{service}:{action}", resource):
            return refusal(service, 403, "AccessDenied", f"not authorized to perform {service}:{action}")
        return self.eks(action) if service == "eks" else self.query()

    def is_signed(self, service: str, key_id: str) -> bool:
        credentials = keys.get(key_id)
        if not credentials or self.headers.get("X-Amz-Security-Token") != credentials.token:
            return False
        signer = botocore.auth.SigV4Auth(credentials, service, "us-east-1" if service == "iam" else PLACE["REGION"])
        headers = {name: value for name, value in self.headers.items()
                   if name.lower() in ("host", "content-type") or name.lower().startswith("x-amz-")}
        # From the decoded parameters, so that botocore does its own escaping and sorting.
        request = botocore.awsrequest.AWSRequest(
            self.command, f"http://{self.headers['Host']}{self.route}", headers, self.body,
            self.form if self.command == "GET" else None)
        request.context["timestamp"] = self.headers["X-Amz-Date"]
        signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
        signer._inject_signature_to_request(request, signature)
        return bool(request.headers["Authorization"] == self.headers["Authorization"])

    def ask_moto(self) -> Answer:
        form = urllib.parse.urlencode(self.form)
        connection = http.client.HTTPConnection("127.0.0.1", MOTO_PORT)
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers}
        if self.command == "GET":
            connection.request("GET", f"{self.route}?{form}", None, headers)
        else:
            connection.request("POST", "/", form, headers)
        response = connection.getresponse()
        return Answer(response.status, response.read().decode())

    def shorten_page(self, size: str, token: str) -> None:
        if size in self.form:
            self.form[size] = str(PAGE_SIZE)
        if token in self.form:
            self.form[token] = self.form[token].split(TOKEN_MARK)[1]

    def query(self) -> Answer:
        self.shorten_page("MaxResults", "NextToken")
        status, body = self.ask_moto()
        # For the benchmark: each instance that many times more.
        body = re.sub("(?s)(?<=<reservationSet>).*(?=</reservationSet>)",
                      lambda found: found[0] * (1 + settings["padding"]), body)
        return Answer(status, re.sub("<nextToken>(?!<)", f"<nextToken>{TOKEN_MARK}", body))

    def eks(self, action: str) -> Answer:
        self.shorten_page("maxResults", "nextToken")
        if action != "ListAccessEntries":
            status, body = self.ask_moto()
            document = json.loads(body)
        elif settings["mode"] == "CONFIG_MAP":
            return refusal("eks", 400, "", "The cluster's authentication mode must allow access entries")
        else:
            start = int(self.form.get("nextToken", 0))
            status, end, entries = 200, start + PAGE_SIZE, settings["access_entries"]
            document = {"accessEntries": entries[start:end], "nextToken": str(end) if entries[end:] else None}
        if "cluster" in document:
            document["cluster"]["accessConfig"] = {"authenticationMode": settings["mode"]}
        if document.get("nextToken"):
            document["nextToken"] = TOKEN_MARK + document["nextToken"]
        return Answer(status, json.dumps(document))

    def web_identity(self) -> Answer:
        if not is_token(self.form["WebIdentityToken"]):
            return refusal("sts", 400, "InvalidIdentityToken", "That is not the token")
        status, body = self.ask_moto()
        key_id, secret, token = (re.findall(f"<{name}>(.*?)<", body)[0]
                                 for name in ("AccessKeyId", "SecretAccessKey", "SessionToken"))
        keys[key_id] = botocore.credentials.Credentials(key_id, secret, token)
        return Answer(status, re.sub("<Expiration>.*?<", f"<Expiration>{expiry()}<", body))

    def pod_identity(self) -> Answer:
        if not is_token(self.headers.get("Authorization")):
            return Answer(400, "That is not the token")
        key = botocore.credentials.Credentials(f"ASIAPOD{len(keys)}", "pod/secret", f"session+{len(keys)}/==")
        keys[key.access_key] = key
        return Answer(200, json.dumps({"AccessKeyId": key.access_key, "SecretAccessKey": key.secret_key,
                                       "Token": key.token, "Expiration": expiry()}))


def main() -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto.server.ThreadedMotoServer("127.0.0.1", MOTO_PORT, verbose=False).start()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(DIRECTORY / "tls.pem")
    secure = http.server.ThreadingHTTPServer(("127.0.0.1", 443), Front)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    threading.Thread(target=secure.serve_forever, daemon=True).start()
    http.server.ThreadingHTTPServer(("127.0.0.1", 4566), Front).serve_forever()


main()
