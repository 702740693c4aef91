%YAML 1.1
%TAG !e! tag:yaml.org,2002:
--- !e!map
a: >-
  folded
b: !e!bool yes
...
