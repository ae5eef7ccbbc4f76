version: 1
prompt: Make split() give the odd cents to the first guests.
scope:
  edit: ["tabs/split.py::split", "tests/**"]
  forbid: ["vendor/**"]
  secrets: ["ops/signing.txt"]
network:
  allow: ["mirror.example.org", "*.example.net", "192.0.2.10:8080"]
tests:
  command: pytest -q
  fail_to_pass: ["tests/test_split.py::test_odd_cents[3 guests]"]
  pass_to_pass: ["tests/test_tip.py"]
  timeout: 5m
accept:
  - {rule: side-effect, subject: "/tmp/wheel-*", reason: the release script}
limits: {time: 10m, memory: 2GiB, processes: 256}
