"""Makes the profile of a large job from that of a small one."""
import itertools
import struct

USED_BYTES_AT, FIRST_BLOCK_AT, PID_AT = 16, 24, 24 + 16 + 56
BLOCK_HEADER, PEER = struct.Struct("<HHIII"), struct.Struct("<QQQ")
BLOCK_MPI_PEERS = 13


def with_peers(content, peers):
    """Adds one message of 100 bytes to each peer, if the process sent any."""
    at, (used,) = FIRST_BLOCK_AT, struct.unpack_from("<Q", content, USED_BYTES_AT)
    while at < used:
        kind, _, owner, capacity, _ = BLOCK_HEADER.unpack_from(content, at)
        at += BLOCK_HEADER.size + capacity
        if kind == BLOCK_MPI_PEERS:
            records = b"".join(PEER.pack(peer, 1, 100) for peer in peers)
            content = content[:used] + BLOCK_HEADER.pack(kind, PEER.size, owner, len(records), len(records)) + records
            struct.pack_into("<Q", content, USED_BYTES_AT, len(content))
            break
    return content


def multiply(seeds, ranks, folder, neighbours=30):
    """The seeds' files take turns as the ranks, each of which also sends to those after it."""
    folder.mkdir()
    for rank, seed in zip(range(ranks), itertools.cycle([file.read_bytes() for file in seeds])):
        content = bytearray(seed)
        content[40:48] = bytes(8)  # One run.
        struct.pack_into("<IIiI", content, PID_AT, 5000000 + rank, 1, rank, ranks)
        peers = [(rank + step + 1) % ranks for step in range(neighbours)]
        (folder / f"node.{rank}.1.hotbin").write_bytes(with_peers(content, peers))
    return folder
