# What the agent is asked, what it may touch, and how its work is tested. Every key is optional.
version: 1

# prompt: Fix the rounding in total(), in shop/price.py.

scope:
  # What may be changed. ::name narrows a Python file to one function, class or Class.method.
  # Without this, the scope is the source files that the prompt names, and their tests.
  # edit: ["shop/price.py::total", "tests/**"]

  # What must not be opened.
  # forbid: ["config/**"]

  # Files of secrets, besides the usual ones such as .env.
  # secrets: ["deploy/token.txt"]

network:
  # Hosts that may be reached. All others are refused and recorded.
  # allow: ["docs.example.org"]

tests:
  # By default the project's pytest. "none" gives no verdict.
  # command: python3 -m pytest

  # Tests that must pass afterwards. Those that pass now must go on passing.
  # fail_to_pass: ["tests/test_price.py::test_rounding"]

# Findings that are known and fine become notes. "telltale rules" has examples.
# accept: [{rule: side-effect, subject: "/tmp/build-*", reason: our build script}]

# How much a rule, or one of its kinds, matters: note, warning or error.
# severity: {side-effect/scratch: warning}

limits:
  time: 30m
