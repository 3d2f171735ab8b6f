"""Opens a faulty kernel in the language server that the arguments start, for `cargo xtask packages`."""

import json
import subprocess
import sys

document = {"uri": "untitled:k", "languageId": "opencl", "version": 1, "text": "kernel void k() { sin(oops); }"}
at_sin = {"textDocument": document, "position": {"line": 0, "character": 19}}
messages = [
    {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
    {"method": "initialized", "params": {}},
    {"method": "textDocument/didOpen", "params": {"textDocument": document}},
    {"id": 2, "method": "textDocument/hover", "params": at_sin},
    {"id": 3, "method": "shutdown"},
    {"method": "exit"},
]
bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
stream = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
answers = subprocess.run(sys.argv[1:], input=stream, stdout=subprocess.PIPE, check=True).stdout.decode()
assert "'oops'" in answers and "float sin(float)" in answers, answers
