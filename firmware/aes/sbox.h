/*
 * The AES S-box on 32 bytes at once, as the circuit of Boyar and Peralta (2010) with 32 ANDs.
 *
 * An inverse in GF(256) multiplies the byte's two halves, inverts the result in GF(16), and multiplies
 * both halves by that. Each product in GF(16) takes nine ANDs.
 */
#include "planes.h"

enum { TERMS = 9 };

static masked_u32 low[TERMS], high[TERMS], inverse[TERMS], products[2 * TERMS];
/* The value to invert in GF(16), and the operands and results of the five ANDs that do it. */
static masked_u32 norm[4], left, right, gate[5];

/* Share i of a wire. */
#define W(wire) (wire).share[i]

/** x[0] is the top plane. */
INLINE void split_halves(unsigned i, const uint32_t x[8]) {
    const uint32_t x12 = x[1] ^ x[2];
    W(high[6]) = x[0] ^ x[3];
    W(high[7]) = x[3] ^ x[5];
    W(high[8]) = x[0] ^ x[5];
    W(high[3]) = x[0] ^ x[6];
    W(high[0]) = W(high[3]) ^ W(high[7]);
    W(low[2]) = x[7];
    W(low[4]) = x12 ^ x[7];
    W(high[2]) = W(low[4]) ^ x[3];
    W(high[4]) = W(low[4]) ^ x[6];
    W(high[5]) = W(low[4]) ^ x[0];
    W(high[1]) = W(high[4]) ^ W(high[8]);
    W(low[0]) = x[4] ^ W(high[0]) ^ x[5];
    W(low[1]) = W(low[0]) ^ x[7];
    W(low[8]) = W(low[0]) ^ x12;
    W(norm[0]) = x[4] ^ W(high[0]) ^ x[1];
    W(low[6]) = W(norm[0]) ^ W(high[6]);
    W(low[5]) = W(low[6]) ^ x[7];
    W(low[7]) = W(low[6]) ^ W(low[8]);
    W(low[3]) = W(low[6]) ^ x12;
    W(norm[1]) = W(low[8]) ^ W(high[8]);
    W(norm[2]) = W(low[3]) ^ W(high[3]);
    W(norm[3]) = W(low[3]) ^ x[0];
}

SHARE_WISE void complete_norm(unsigned i) {
    const uint32_t even = W(products[6]) ^ W(products[7]);
    const uint32_t odd = W(products[6]) ^ W(products[8]);
    W(norm[0]) ^= W(products[0]) ^ W(products[1]) ^ even;
    W(norm[1]) ^= W(products[0]) ^ W(products[2]) ^ odd;
    W(norm[2]) ^= W(products[3]) ^ W(products[4]) ^ even;
    W(norm[3]) ^= W(products[3]) ^ W(products[5]) ^ odd;
}

SHARE_WISE void after_first_gate(unsigned i) {
    W(left) = W(norm[0]) ^ W(norm[1]);
    W(right) = W(norm[3]) ^ W(gate[0]);
    W(norm[0]) = W(norm[1]) ^ W(gate[0]);
    W(norm[2]) ^= W(norm[3]);
}

SHARE_WISE void after_second_gates(unsigned i) {
    W(inverse[5]) = W(gate[1]) ^ W(norm[1]);
    W(inverse[2]) = W(gate[2]) ^ W(norm[3]);
    W(norm[0]) = W(right) ^ W(inverse[2]);
}

SHARE_WISE void after_fourth_gate(unsigned i) {
    W(inverse[1]) = W(gate[3]) ^ W(gate[2]) ^ W(norm[2]);
    W(right) ^= W(gate[3]);
}

SHARE_WISE void expand_inverse(unsigned i) {
    W(inverse[4]) = W(left) ^ W(gate[4]);
    W(inverse[0]) = W(inverse[1]) ^ W(inverse[2]);
    W(inverse[3]) = W(inverse[4]) ^ W(inverse[5]);
    W(inverse[6]) = W(inverse[2]) ^ W(inverse[5]);
    W(inverse[8]) = W(inverse[1]) ^ W(inverse[4]);
    W(inverse[7]) = W(inverse[6]) ^ W(inverse[8]);
}

/** All between split_halves() and join_halves(). */
OUT_OF_LINE void invert(void) {
    ROLLED for (unsigned k = 0; k < TERMS; k++) { masked_and(&products[k], &low[k], &high[k]); }
    FOR_EACH_SHARE(i, complete_norm(i));
    masked_and(&gate[0], &norm[0], &norm[2]);
    FOR_EACH_SHARE(i, after_first_gate(i));
    masked_and(&gate[1], &left, &right);
    masked_and(&gate[2], &norm[0], &norm[2]);
    FOR_EACH_SHARE(i, after_second_gates(i));
    masked_and(&gate[3], &norm[3], &norm[0]);
    FOR_EACH_SHARE(i, after_fourth_gate(i));
    masked_and(&gate[4], &inverse[5], &right);
    FOR_EACH_SHARE(i, expand_inverse(i));
    ROLLED for (unsigned k = 0; k < TERMS; k++) {
        masked_and(&products[k], &inverse[k], &low[k]);
        masked_and(&products[TERMS + k], &inverse[k], &high[k]);
    }
}

#define Z(k) W(products[k])

/** With the affine map's constant. y[0] is the top plane. */
INLINE void join_halves(unsigned i, uint32_t y[8]) {
    const uint32_t common = Z(15) ^ Z(16);
    const uint32_t a = common ^ Z(4) ^ Z(9) ^ Z(10);
    const uint32_t b = common ^ Z(4) ^ Z(7) ^ Z(8);
    const uint32_t c = Z(0) ^ Z(3) ^ Z(2) ^ Z(12);
    const uint32_t d = Z(3) ^ Z(6) ^ Z(7);
    const uint32_t e = b ^ c ^ Z(14);
    y[0] = a ^ d;
    y[3] = a ^ Z(1) ^ Z(0) ^ Z(3);
    y[4] = a ^ Z(1) ^ Z(2) ^ Z(5);
    y[5] = e ^ Z(10) ^ Z(11);
    y[1] = not_share(y[3] ^ d ^ Z(4), i);
    y[2] = not_share(e ^ d ^ Z(4) ^ Z(16) ^ Z(17), i);
    y[6] = not_share(b ^ Z(5) ^ Z(13) ^ Z(12), i);
    y[7] = not_share(c ^ common ^ Z(5) ^ Z(13), i);
}
