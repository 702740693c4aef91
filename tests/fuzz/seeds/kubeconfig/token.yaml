current-context: a
contexts: [{name: a, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: api.invalid, insecure-skip-tls-verify: true, proxy-url: "socks5://proxy.invalid"}}]
users: [{name: u, user: {token: t, client-certificate-data: LS0tLS1CRUdJTiBD, client-key-data: LS0tLS1CRUdJTiBD}}]
