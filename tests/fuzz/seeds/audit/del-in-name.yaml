{apiVersion: v1, kind: Namespace, metadata: {name: "a\x7f"}}
