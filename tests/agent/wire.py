# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The agent's protocol, spoken without the library."""

import socket
import struct

MAGIC = struct.pack("I", 0x31415252)
STATUS, LOAD, PRIVATE, PRIVATE_WITH_REJECTION_KEY, LOCK, UNLOCK, KEY_COUNTS = range(1, 8)
TIMEOUT_SECONDS = 120


def request(kind, sealed=b"", number=b"", first=0):
    return struct.pack("4I", kind, len(sealed), len(number), first) + sealed + number


def send_descriptors(path, descriptors, content=MAGIC):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.settimeout(TIMEOUT_SECONDS)
        listener.connect(str(path))
        socket.send_fds(listener, [content], descriptors)


def reply(channel):
    """The status and what follows it; no status once the agent has closed the channel."""
    try:
        message = channel.recv(4096)
    except ConnectionResetError:
        message = b""
    return (struct.unpack_from("I", message)[0] if message else None), message[8:]


def offer(path, content=MAGIC):
    """A channel on which the greeting is due."""
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with theirs:
        send_descriptors(path, [theirs.fileno()], content)
    ours.settimeout(TIMEOUT_SECONDS)
    return ours


def connect(path):
    channel = offer(path)
    greeting = reply(channel)
    if greeting != (0, b""):
        channel.close()
        raise AssertionError(f"the agent's greeting is {greeting}")
    return channel


def ask(channel, message):
    channel.send(message)
    return reply(channel)
