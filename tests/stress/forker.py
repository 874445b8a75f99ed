"""Run each command in a fork of this process, with its imports done, so a random moment falls in its work.

Reads a JSON line of arguments and a log file. Answers with the process id, and then the exit status.
"""

import gc
import importlib
import json
import os
import sys

from synsight.cli import main

for module in (
    "annotate",
    "audit",
    "explain",
    "features.align",
    "features.ingest",
    "ingest",
    "repair",
    "scenes.train",
):
    importlib.import_module(f"synsight.tasks.{module}")
importlib.import_module("timm")
gc.freeze()  # or each fork would copy the memory of all these modules

for line in sys.stdin:
    arguments, log = json.loads(line)
    if not (child := os.fork()):
        for stream in (1, 2):
            os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
        try:
            main(arguments)
        except SystemExit as end:
            sys.stdout.flush()
            os._exit(end.code or 0)  # unloading torch takes longer than most commands
    print(child, flush=True)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
