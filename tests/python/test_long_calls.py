"""Ctrl-C, other threads and the progress bar. A call here would never end by itself."""

import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from conftest import COMMAND

import socc

ENDLESS = {"engine": "sample", "samples": 10**11, "timeout": "1d"}
START = f"""
import os, socc
post, endless = socc.cascade([(0, 1), (1, 2)], edges="both", p=0.5, poster=0), {ENDLESS}
os.mkfifo("silent")
"""


def until(terminal, words):
    shown = b""
    while words not in shown:
        shown += os.read(terminal, 1000)
    return shown


@pytest.mark.parametrize(
    "call",
    [
        'post.check("reach", **endless)',
        'post.explain("post", **endless)',
        "post.report(**endless)",
        "post.simulate(10**11, summary=True)",
        # No `Cancel` reaches a read that waits for a pipe.
        'socc.load("fixtures/gdpr.spec").monitor("silent")',
    ],
)
def test_a_long_call_shows_a_bar_and_ctrl_c_stops_it(call):
    script = f"{START}try: {call}\nexcept KeyboardInterrupt: print(post.check('reach').value)"
    terminal, its_end = pty.openpty()
    environment = {**os.environ, "NO_COLOR": ""}
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=its_end, env=environment
    ) as child:
        os.close(its_end)
        until(terminal, b"socc: ")
        child.send_signal(signal.SIGINT)
        assert child.communicate()[0] == b"0.75\n"
    assert child.returncode == 0


def test_ctrl_c_ends_the_command():
    arguments = [COMMAND, "simulate", "fixtures/boss.spec", "--runs", "1e11"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT


def test_python_goes_on_during_a_call():
    os.mkfifo("pipe")
    spec = socc.load("fixtures/parking.spec")
    with ThreadPoolExecutor() as pool:
        audit = pool.submit(spec.monitor, "pipe")
        # This opens once the call has, and the call cannot end before this thread has written.
        with open("pipe", "wb") as pipe, open("fixtures/logs/parking.csv", "rb") as log:
            pipe.write(log.read())
        assert audit.result().violations["key"] == ["EF-3"]


def test_threads_that_share_a_spec_keep_their_own_frames():
    spec = socc.Spec("prop seen(user); monitor m { each seen(?u): false; }")
    logs = [pd.DataFrame({"event": "seen", "user": [user] * 100}) for user in range(16)]
    with ThreadPoolExecutor(8) as pool:
        keys = [set(audit.violations["key"]) for audit in pool.map(spec.monitor, logs)]
    assert keys == [{str(user)} for user in range(16)]
