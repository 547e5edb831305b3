# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads the exact counts that ./build has callgrind write."""
from collections import Counter


class Counts:
    def __init__(self, path):
        self.instructions = 0  # these two are of all binaries
        self.taken = 0  # jumps and calls
        self.runs = Counter()  # by the address of an instruction in the program
        self.jumps = Counter()  # by its address and the target's
        in_program, jump = False, None
        for line in open(path, errors="replace"):
            key, _, value = line.partition("=")
            if key == "ob":
                in_program = value.rstrip().endswith("/stripped")
            elif key in ("jump", "jcnd", "calls"):
                count, target = value.split()[:2]
                jump = int(count.split("/")[0]), int(target, 16)
            elif line.startswith("0x"):
                self.add(line.split(), jump, in_program)
                jump = None

    def add(self, words, jump, in_program):
        """The line after a jump or call says where that is."""
        address = int(words[0], 16)
        if jump:
            self.taken += jump[0]
            if in_program:
                self.jumps[address, jump[1]] += jump[0]
        elif len(words) > 1:
            self.instructions += int(words[1])
            if in_program:
                self.runs[address] += int(words[1])
