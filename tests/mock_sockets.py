"""Refuses and notes every connection and name look-up beyond loopback.

``offline.py`` installs this as ``sitecustomize``, so it reaches every Python process that a
command starts. It cannot see connections made by compiled code.
"""

import socket
import sys
from pathlib import Path

LOCAL = (None, "", "127.0.0.1", "::1", "localhost")
LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def check(host):
    if host not in LOCAL:
        with Path(__file__).with_name("attempts.txt").open("a") as log:
            print(host, file=log)
        raise OSError(f"mocked: no network for {host}")


def guarded(method):
    # Not an audit hook: these resolve a name before they raise their event.
    def call(self, *arguments):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            check(arguments[-1][0])
        return method(self, *arguments)

    return call


def audit(event, arguments):
    if event in LOOK_UPS:
        check(arguments[0])


for name in ("connect", "connect_ex", "sendto"):
    setattr(socket.socket, name, guarded(getattr(socket.socket, name)))
sys.addaudithook(audit)
