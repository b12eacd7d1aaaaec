/* Masked Robin, and with FULL_STATE_CONSTANTS Robin*. Its S-box and L-box each undo themselves. */
#define ROUNDS 16
#define LBOX                                                                                       \
    0xfffe, 0xccc1, 0xaaa1, 0x9991, 0x6689, 0x5585, 0x3383, 0x007f, 0xe069, 0xd055, 0xb033,        \
        0x700f, 0x0e69, 0x0d55, 0x0b33, 0x070f
#define INVERSE_LBOX LBOX
#include "rounds.h"

static and_pair pair;

/* Share i of the rows that a Feistel round reads, and of those that it changes. */
#define A(row) PLANE(from, row, i)
#define B(row) PLANE(to, row, i)

SHARE_WISE void feistel_start(unsigned i, const masked_u32 *from) {
    set_pair(&pair, i, A(0), A(1), A(1), A(2));
}

SHARE_WISE void feistel_middle(unsigned i, const masked_u32 *from, masked_u32 *to) {
    const uint16_t q0 = low_product(&pair, i) ^ A(2);
    const uint16_t q2 = high_product(&pair, i) ^ A(1) ^ A(2) ^ A(3); /* an OR, from the AND */
    B(0) ^= q0;
    B(2) ^= q2;
    set_pair(&pair, i, q2, A(0), q0, A(3));
}

SHARE_WISE void feistel_end(unsigned i, const masked_u32 *from, masked_u32 *to) {
    B(1) ^= low_product(&pair, i) ^ A(1);
    B(3) ^= high_product(&pair, i) ^ A(0);
}

INLINE void feistel_round(const masked_u32 *from, masked_u32 *to) {
    FOR_EACH_SHARE(i, feistel_start(i, from));
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, feistel_middle(i, from, to));
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, feistel_end(i, from, to));
}

INLINE void substitute(void) {
    feistel_round(&state[2], &state[0]);
    feistel_round(&state[0], &state[2]);
    feistel_round(&state[2], &state[0]);
}

INLINE void unsubstitute(void) { substitute(); }
