"""Seeded random Thumb-2 programs. r10 and r11 are scratch for addresses and loops; r12 points to RAM."""

import random

CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
ALU = ["add", "sub", "rsb", "adc", "sbc", "and", "orr", "eor", "bic", "orn"]
SHIFTS = ["lsl", "lsr", "asr", "ror"]
PARALLEL = [
    kind + op for kind in ("s", "u", "sh", "uh") for op in ("add8", "sub8", "add16", "sub16", "asx", "sax")
]
HALVES = ["bb", "bt", "tb", "tt"]
THREE = [
    "mul",
    "udiv",
    "sdiv",
    "uxtab",
    "uxtah",
    "sxtab",
    "sxtah",
    "uxtab16",
    "sxtab16",
    "sel",
    "smmul",
    "smmulr",
]
THREE += ["smulwb", "smulwt", "smuad", "smuadx", "smusd", "smusdx", *(f"smul{h}" for h in HALVES), *PARALLEL]
TWO = ["clz", "rbit", "rev", "rev16", "revsh", "uxtb", "uxth", "sxtb", "sxth", "uxtb16", "sxtb16"]
FOUR = [
    "mla",
    "mls",
    "smmla",
    "smmlar",
    "smmls",
    "smmlsr",
    "smlad",
    "smladx",
    "smlsd",
    "smlsdx",
    *(f"smla{h}" for h in HALVES),
]
LONG = [
    "umull",
    "smull",
    "umlal",
    "smlal",
    "umaal",
    "smlald",
    "smlaldx",
    "smlsld",
    "smlsldx",
    *(f"smlal{h}" for h in HALVES),
]


class Generator:
    def __init__(self, seed, conditional_access=True):
        self.random, self.labels = random.Random(seed), 0
        self.conditional = [self.arithmetic, self.arithmetic, *([self.access] if conditional_access else [])]

    def register(self):
        return f"r{self.random.randrange(self.random.choice([4, 8, 10]))}"

    def label(self):
        self.labels += 1
        return f"L{self.labels}"

    def operand(self):
        pick, byte = self.random.choice, self.random.randrange(256)
        shifted = f"{self.register()}, {pick(SHIFTS)} #{self.random.randint(1, 31)}"
        edges = [f"{self.register()}, {shift}" for shift in ("rrx", "lsr #32", "asr #32")]
        immediates = [
            byte,
            byte % 8,
            byte * 0x01010101,
            byte * 0x00010001,
            (byte | 128) << self.random.randint(1, 24),
        ]
        return pick(
            [
                self.register(),
                self.register(),
                shifted,
                shifted,
                pick(edges),
                f"#{pick(immediates)}",
                f"#{pick(immediates)}",
            ]
        )

    def arithmetic(self, condition=""):
        pick, r, s = self.random.choice, self.register, self.random.choice(["", "s"])
        low, width = sorted(self.random.sample(range(33), 2))
        first, second = (f"r{n}" for n in self.random.sample(range(10), 2))
        same = f"r{self.random.randrange(8)}"
        mnemonic, operands = pick(
            [
                *[(pick(ALU) + s, f"{r()}, {r()}, {self.operand()}")] * 4,
                *[(pick(ALU) + s, f"{same}, {same}, {r()}")] * 2,  # often a 16-bit encoding
                *[(pick(["cmp", "cmn", "tst", "teq"]), f"{r()}, {self.operand()}")] * 2,
                (pick(["mov", "mvn"]) + s, f"{r()}, {self.operand()}"),
                (pick(SHIFTS) + s, f"{r()}, {r()}, #{self.random.randint(1, 31)}"),
                (pick(SHIFTS) + s, pick([f"{r()}, {r()}, {r()}", f"{same}, {same}, {r()}"])),
                ("rsb" + s, f"{r()}, {r()}, #0"),
                (pick(["addw", "subw"]), f"{r()}, {r()}, #{self.random.randrange(4096)}"),
                (pick(["movw", "movt"]), f"{r()}, #{self.random.randrange(65536)}"),
                (pick(["ubfx", "sbfx", "bfi"]), f"{r()}, {r()}, #{low}, #{width - low}"),
                ("bfc", f"{r()}, #{low}, #{width - low}"),
                (pick(THREE), f"{r()}, {r()}, {r()}"),
                (pick(TWO), f"{r()}, {r()}"),
                (pick(["uxtb", "uxth", "sxtb", "sxth"]), f"{r()}, {r()}, ror #{pick([8, 16, 24])}"),
                (pick(FOUR), f"{r()}, {r()}, {r()}, {r()}"),
                (pick(LONG), f"{first}, {second}, {r()}, {r()}"),
                pick(
                    [
                        ("pkhbt", f"{r()}, {r()}, {r()}, lsl #{low % 32}"),
                        ("pkhtb", f"{r()}, {r()}, {r()}, asr #{width}"),
                    ]
                ),
            ]
        )
        return f"{mnemonic}{condition} {operands}"

    def access(self, condition=""):
        """Through r10, which `address` has set."""
        pick, offset = self.random.choice, self.random.randrange(32)
        kind = pick(["ldr", "ldrb", "ldrh", "ldrsb", "ldrsh", "str", "strb", "strh"])
        mode = pick(
            [
                f"[r10, #{offset}]",
                f"[r10, #-{offset}]",
                f"[r10, #{offset}]!",
                f"[r10], #{offset}",
                f"[r12, #{offset}]",
            ]
        )
        return f"{kind}{condition} {self.register()}, {mode}"

    def address(self, mask=0x7F):
        return [f"and r10, {self.register()}, #{mask}", "add r10, r10, r12", "add r10, r10, #64"]

    def memory(self):
        pick = self.random.choice
        chosen = sorted(self.random.sample(range(10), self.random.randint(2, 5)))
        listed, pair = ", ".join(f"r{n}" for n in chosen), f"r{chosen[1]}, r{chosen[0]}"
        indexed = (
            f"{pick(['ldr', 'ldrb', 'ldrsh', 'str', 'strh'])} {self.register()}, [r12, r10, "
            f"lsl #{self.random.randrange(3)}]"
        )
        return pick(
            [
                *[[*self.address(), self.access()]] * 2,
                [f"and r10, {self.register()}, #63", indexed],
                [
                    *self.address(0x7C),
                    f"{pick(['ldm', 'stm', 'ldmdb', 'stmdb'])} r10{pick(['', '!'])}, {{{listed}}}",
                ],
                [
                    *self.address(0x7C),
                    f"{pick(['ldrd', 'strd'])} {pair}, {pick(['[r10, #8]', '[r10, #-8]!', '[r10], #16'])}",
                ],
                [f"push {{{listed}}}", self.arithmetic(), f"pop {{{listed}}}"],
                [f"ldr {self.register()}, ={self.random.getrandbits(32)}"],
                ["ldr r10, =0x50060808", f"ldr {self.register()}, [r10]"],
            ]
        )

    def it_block(self):
        number = self.random.randrange(len(CONDITIONS))
        pattern = [0, *(self.random.randrange(2) for _ in range(self.random.randrange(4)))]
        members = [self.random.choice(self.conditional)(CONDITIONS[number ^ flip]) for flip in pattern]
        return [
            *self.address(),
            f"it{''.join('te'[flip] for flip in pattern[1:])} {CONDITIONS[number]}",
            *members,
        ]

    def control(self, depth):
        pick, (first, second, end) = self.random.choice, (self.label() for _ in range(3))
        arm, other, condition = self.block(3, depth + 1), self.block(2, depth + 1), pick(CONDITIONS)
        loop = [
            "push {r11}",
            f"and r11, {self.register()}, #3",
            f"{first}:",
            *arm,
            "subs r11, #1",
            f"bpl {first}",
            "pop {r11}",
        ]
        table = [f"{second}:", f".hword ({first} - {second}) / 2", f".hword ({end} - {second}) / 2"]
        return pick(
            [
                [
                    f"cmp {self.register()}, {self.register()}",
                    f"b{condition} {first}",
                    *arm,
                    f"b {end}",
                    f"{first}:",
                    *other,
                    f"{end}:",
                ],
                [
                    f"and r7, {self.register()}, #1",
                    f"{pick(['cbz', 'cbnz'])} r7, {end}",
                    self.arithmetic(),
                    f"{end}:",
                ],
                loop,
                [
                    f"and r10, {self.register()}, #1",
                    "tbh [pc, r10, lsl #1]",
                    *table,
                    f"{first}:",
                    *arm,
                    f"{end}:",
                ],
                [
                    "push {lr}",
                    f"bl {first}",
                    "pop {lr}",
                    f"b {end}",
                    f"{first}:",
                    *other,
                    f"it {condition}",
                    f"bx{condition} lr",
                    *arm,
                    "bx lr",
                    f"{end}:",
                ],
            ]
        )

    def block(self, length, depth=0):
        lines = []
        for _ in range(length):
            kind = self.random.random()
            if kind < 0.15 and depth < 2:
                lines += self.control(depth)
            else:
                lines += (
                    self.it_block() if kind < 0.3 else self.memory() if kind < 0.45 else [self.arithmetic()]
                )
        return lines


def program(seed, conditional_access=True):
    return "\n".join(Generator(seed, conditional_access).block(40))
