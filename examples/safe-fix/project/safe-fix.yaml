workspace: .
profile: python

llm:
  base_url: http://127.0.0.1:8080/v1 # such as llama.cpp's server, which needs no key
  model: local

checks:
  tests:
    argv: ["${python}", -m, unittest, discover, -s, tests]
    timeout_sec: 60

approval_required_globs:
  - shop/payment.py
